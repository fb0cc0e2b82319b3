#!/usr/bin/env python3
"""Draws a short trace for the manual, as a viewer shows it.

tools/dev/draw_trace.py TRACE.json > docs/timeline.svg
"""

import json
import sys
from html import escape
from pathlib import Path

LEFT, WIDTH, ROW, LETTER = 60, 880, 22, 6.2
COLOURS = {
    "tool": "#d9d9d9",
    "file": "#fdd49e",
    "call": "#9ecae1",
    "compile": "#fc9272",
    "cache load": "#c6b3e0",
    "transfer": "#e377c2",
    "kernel": "#41ab5d",
}


def box(x: float, y: float, width: float, category: str) -> str:
    return (
        f'<rect x="{x:.1f}" y="{y}" width="{max(width, 0.5):.1f}" height="{ROW - 4}"'
        f' fill="{COLOURS[category]}"/>'
    )


def label(x: float, y: float, text: str) -> str:
    return f'<text x="{x:.1f}" y="{y + 13}">{escape(text)}</text>'


def draw(events: list[dict]) -> list[str]:
    slices = sorted((e for e in events if e["ph"] == "X"), key=lambda e: e["ts"])
    start = slices[0]["ts"]
    length = max(e["ts"] + e["dur"] for e in slices) - start
    device_row = 4
    shapes = [label(4, ROW, "host"), label(4, device_row * ROW, "device")]
    open_ends: list[float] = []
    for event in slices:
        row = device_row
        if event["cat"] not in ("kernel", "transfer"):
            open_ends = [end for end in open_ends if end > event["ts"]]
            open_ends.append(event["ts"] + event["dur"])
            row = min(len(open_ends), device_row - 1)
        x = LEFT + (event["ts"] - start) / length * WIDTH
        width = event["dur"] / length * WIDTH
        shapes.append(box(x, row * ROW, width - 0.5, event["cat"]))
        if len(event["name"]) * LETTER < width:
            shapes.append(label(x + 2, row * ROW, event["name"]))
    for ms in range(0, int(length / 1000), 20):
        shapes.append(label(LEFT + ms * 1000 / length * WIDTH, 0, f"|{ms} ms"))
    for i, category in enumerate(sorted({e["cat"] for e in slices})):
        shapes.append(box(LEFT + 110 * i, 5.5 * ROW, 14, category))
        shapes.append(label(LEFT + 110 * i + 18, 5.5 * ROW, category))
    return shapes


def main() -> None:
    print(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 30}"'
        f' height="{7 * ROW}" font-family="sans-serif" font-size="11">'
        '<rect width="100%" height="100%" fill="white"/>'
    )
    print("\n".join(draw(json.loads(Path(sys.argv[1]).read_text()))))
    print("</svg>")


if __name__ == "__main__":
    main()
