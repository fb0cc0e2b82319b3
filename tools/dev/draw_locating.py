#!/usr/bin/env python3
"""Draws docs/methods.jpg: what build/bin/clpix finds by each method in the tests' scenes."""

import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
SCENES = {
    "highlight": "Glare",
    "shadow": "Shadows",
    "dark belt": "A dark belt, with polarity any",
}


def main() -> None:
    sys.path.append(str(ROOT / "tests/tools"))
    belts = importlib.import_module("belts")
    part = belts.Part(*belts.bracket(np.random.default_rng(4)))
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    rows = figure.subplots(2, 4, width_ratios=(1, 3, 3, 3))
    for axes, pixels, title in zip(
        rows[:, 0], (part.pattern, part.mask), ("Template", "Mask")
    ):
        axes.imshow(pixels, "gray", vmin=0, vmax=255)
        axes.set(title=title, xticks=[], yticks=[])
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(part.pattern).save(f"{folder}/part.png")
        Image.fromarray(part.mask).save(f"{folder}/mask.png")
        for column, (trouble, title) in enumerate(SCENES.items(), 1):
            Image.fromarray(belts.scene_of(part, trouble, 1)[0]).save(
                f"{folder}/scene.png"
            )
            for axes, method in zip(rows[:, column], ("gray", "shape")):
                command = f"locate scene.png part.png --mask mask.png --method {method} --draw drawn.png --force"
                if (method, trouble) == ("shape", "dark belt"):
                    command += " --polarity any"
                subprocess.run(
                    [ROOT / "build/bin/clpix", *command.split()], cwd=folder, check=True
                )
                axes.imshow(Image.open(f"{folder}/drawn.png"), "gray", vmin=0, vmax=255)
                axes.set(ylabel=method, xticks=[], yticks=[])
            rows[0, column].set(title=title)
    figure.savefig(ROOT / "docs/methods.jpg", dpi=100, pil_kwargs={"quality": 80})


if __name__ == "__main__":
    main()
