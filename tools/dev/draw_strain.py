#!/usr/bin/env python3
"""Draws docs/strain.jpg, by running the manual's recipe for a strain map."""

import re
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parents[2] / "docs"


def main() -> None:
    page = (DOCS / "recipes.md").read_text()
    names: dict[str, Any] = {}
    recipe = re.findall(r"## A strain map.*?```python\n(.*?)```", page, re.DOTALL)[0]
    exec(recipe, names)  # noqa: S102
    field, ok = names["field"], names["ok"]
    figure = Figure(figsize=(9, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.imshow(names["after"], "gray", vmin=0, vmax=400)
    x, y, dx, dy = (field[name][ok] for name in ("x", "y", "dx", "dy"))
    left.quiver(x, y, dx, -dy, color="lime")
    left.plot(field.x[~ok], field.y[~ok], "x", color="magenta", markersize=4)
    mesh = right.pcolormesh(field.x, field.y, 100 * names["strain"])
    right.set(xlim=left.get_xlim(), ylim=left.get_ylim(), aspect=1)
    figure.colorbar(mesh, label="dudx, in per cent")
    for axes, title in (
        (left, "Shifts, and windows that are not ok"),
        (right, "Strain"),
    ):
        axes.set(title=title, xticks=[], yticks=[])
    figure.savefig(DOCS / "strain.jpg", dpi=100, pil_kwargs={"quality": 80})


if __name__ == "__main__":
    main()
