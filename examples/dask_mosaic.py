"""Finds a part in a chunked mosaic on a Dask cluster. It needs dask[array,distributed]."""

from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.distributed import Client

import clpix


def find_in_chunks(
    matcher: clpix.Matcher, mosaic: Any, part_shape: tuple[int, ...], threshold: float
) -> list[clpix.Match]:
    """Each chunk keeps the hits whose corners it holds. It is searched with a margin wide enough
    for those, and for the better hits that would displace them."""
    shared = dask.delayed(matcher)  # One copy for each worker, not for each chunk.
    spans = []
    for sizes, side in zip(mosaic.chunks[:2], part_shape):
        ends = np.cumsum(sizes).tolist()
        owned = map(range, [0, *ends], ends)
        spans.append(
            [
                (own, slice(max(own.start - side, 0), own.stop + 2 * side))
                for own in owned
            ]
        )

    def search(
        matcher: clpix.Matcher,
        pixels: Any,
        top: int,
        left: int,
        rows: range,
        columns: range,
    ) -> list[clpix.Match]:
        moved = [
            hit._replace(
                x=hit.x + left,
                y=hit.y + top,
                subpixel_x=hit.subpixel_x + left,
                subpixel_y=hit.subpixel_y + top,
            )
            for hit in matcher.find(pixels, top=None, threshold=threshold)
        ]
        return [hit for hit in moved if hit.y in rows and hit.x in columns]

    tasks = [
        dask.delayed(search)(
            shared, mosaic[down, across], down.start, across.start, rows, columns
        )
        for rows, down in spans[0]
        for columns, across in spans[1]
    ]
    hits = [hit for found in dask.compute(*tasks) for hit in found]
    return sorted(hits, key=lambda hit: (-hit.score, hit.template, hit.y, hit.x))


def make_mosaic() -> tuple[Any, Any]:
    """Noise with 40 noisy copies of a part, many of them across the chunks' borders."""
    random = np.random.default_rng(1)
    pixels = random.integers(0, 200, (1000, 1500), np.uint8)
    part = random.integers(0, 200, (32, 32), np.uint8)
    for y in range(50, 1000, 215):
        for x in range(60, 1400, 178):
            pixels[y : y + 32, x : x + 32] = part + random.integers(0, 50, part.shape)
    return da.from_array(pixels, chunks=250), part


if __name__ == "__main__":
    mosaic, part = make_mosaic()
    with Client(n_workers=2, dashboard_address=None):
        hits = find_in_chunks(clpix.Matcher(part), mosaic, part.shape, threshold=0.8)
    print(f"{len(hits)} hits; the best is {hits[0]}")
