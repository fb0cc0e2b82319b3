"""One small file of each kind, from other people's writers."""

from pathlib import Path

import cv2
import numpy as np
import tifffile
from PIL import Image
from support import noise


def write_samples(folder, size=(37, 53)):
    folder = Path(folder)
    folder.mkdir()
    rgb = noise(channels=3, size=size)
    deep = noise("u2", size=size)
    exif = Image.Exif()
    exif[0x112] = 6
    for name in ["rgb.png", "rgb.jpg", "rgb.bmp", "rgb.ppm", "rgb.tif", "rgb.webp"]:
        Image.fromarray(rgb).save(folder / name)
    for name in ["palette.png", "palette.bmp", "palette.tif", "palette.gif"]:
        Image.fromarray(rgb).quantize(9).save(folder / name)
    for name in ["bits.pbm", "bits.bmp"]:
        Image.fromarray(deep > 30000).save(folder / name)
    Image.fromarray(rgb).save(folder / "progressive.jpg", progressive=True, exif=exif)
    Image.fromarray(rgb).save(folder / "lzw.tif", compression="tiff_lzw")
    Image.fromarray(noise(channels=4, size=size)).save(folder / "alpha.bmp")
    tifffile.imwrite(
        folder / "tiles.tif", deep, tile=(16, 16), compression="zlib", bigtiff=True
    )
    tifffile.imwrite(
        folder / "planes.tif",
        np.moveaxis(rgb, 2, 0),
        photometric="rgb",
        planarconfig="separate",
    )
    cv2.imwrite(str(folder / "text.pgm"), deep, [cv2.IMWRITE_PXM_BINARY, 0])
    cv2.imwrite(str(folder / "deep.pam"), deep)
    cv2.imwrite(str(folder / "float.pfm"), noise("f4", size=size))
    np.save(folder / "deep.npy", deep)
    np.save(folder / "fortran.npy", rgb.astype(">f8", order="F"))
    return sorted(folder.iterdir())
