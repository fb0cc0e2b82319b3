"""Searches a chunked mosaic and steadies a chunked film, on a cluster of dask[array,distributed]."""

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


def steadied(film: Any, search: int) -> Any:
    """The film with each frame moved onto the first. It is lazy: a worker reads, registers and warps
    one chunk of frames at a time, so `to_zarr` can store a film that no machine could hold."""

    def steady(frames: Any, reference: Any) -> Any:
        drift = clpix.register_each(reference, frames, search=search)
        shifts = [one if one.status == "ok" else (0, 0) for one in drift]
        return np.stack(list(map(clpix.warp, frames, shifts))).astype(frames.dtype)

    whole_frames = film.rechunk({1: -1, 2: -1})
    return whole_frames.map_blocks(
        steady, dask.delayed(film[0].compute()), meta=np.empty((0, 0, 0), film.dtype)
    )


def make_film() -> Any:
    """A scene that drifts by a pixel in each frame."""
    scene = np.random.default_rng(2).integers(0, 4096, (128, 140), np.uint16)
    frames = np.stack([scene[:, t : t + 128] for t in range(12)])
    return da.from_array(frames, chunks=(4, 128, 128))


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
        flicker = steadied(make_film(), search=16)[..., 16:].std(axis=0).max().compute()
    print(f"{len(hits)} hits; the best is {hits[0]}")
    print(f"the steadied film varies by at most {flicker:.1f} of 4096 levels")
