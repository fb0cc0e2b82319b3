#!/usr/bin/env python3
"""Draws the JSON that peers.py wrote as an SVG chart."""

import argparse
import json
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = {
    "clpix": "#0072b2",
    "opencv": "#999999",
    "opencv-opencl": "#e69f00",
    "skimage": "#cc79a7",
    "cupy": "#009e73",
    "cucim": "#d55e00",
    "ipp": "#56b4e9",
    "openpiv": "#f0e442",
}
GAP = 0.8  # Between cases, in bars.


def milliseconds(value: float) -> str:
    return f"{value:.0f} ms" if value >= 100 else f"{value:.3g} ms"


def bars_by_case(report: dict[str, Any]) -> dict[str, list[tuple[str, str, float]]]:
    """The key, label and time of each bar, for the cases that some peer has too."""
    bars = {
        case["name"]: [("clpix", "clpix", case["median_ms"])]
        for case in report["cases"]
    }
    for peer in report["peers"]:
        for case in peer["cases"]:
            bare = "cuFFT" in case["note"]
            label = "cuFFT, three bare fp64 transforms" if bare else peer["name"]
            bars[case["name"]].append((peer["key"], label, case["median_ms"]))
    return {name: group for name, group in bars.items() if len(group) > 1} or bars


def draw(report: dict[str, Any], path: Path) -> None:
    groups = bars_by_case(report)
    times = [time for group in groups.values() for _, _, time in group]
    # Text stays text, and the same figures give the same file.
    matplotlib.rcParams.update(
        {"svg.fonttype": "none", "svg.hashsalt": "clpix", "font.size": 9}
    )
    figure = Figure(
        figsize=(8, 1 + 0.17 * (len(times) + GAP * len(groups))), layout="constrained"
    )
    axes = figure.subplots()
    place, middles = 0.0, []
    for group in groups.values():
        middles.append(place + (len(group) - 1) / 2)
        for key, label, time in group:
            axes.barh(place, time, height=0.85, color=COLOURS[key])
            text = f"{label}: {milliseconds(time)}"
            weight = "bold" if key == "clpix" else "normal"
            axes.text(
                1.08 * time, place, text, va="center", fontsize=8, fontweight=weight
            )
            place += 1
        place += GAP
    axes.set(
        xscale="log", xlim=(min(times) / 3, max(times) * 40), ylim=(place - GAP, -1)
    )
    axes.set_yticks(middles, list(groups))
    axes.set_xlabel("Median time in ms, on a log scale. Shorter is faster.")
    axes.set_title(f"{report['device']['name']}, {report['host_cores']} host cores")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, format="svg", facecolor="white", metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=argparse.FileType(encoding="utf-8"))
    parser.add_argument("chart", type=Path)
    options = parser.parse_args()
    draw(json.load(options.report), options.chart)


if __name__ == "__main__":
    main()
