#!/usr/bin/env python3
"""Runs clbench, then times OpenCV, scikit-image, CuPy, cuCIM and IPP on the same cases.

Peers that are not installed are left out. Options that this script does not know go to clbench.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from inputs import Case
from libraries import PEERS, Unavailable, Work

Report = dict[str, Any]

DEFAULT_CASES = ["core", "add-host", "minmax-host"]
SAMPLE_SECONDS = 0.25
# A host library has nothing to compile, so a first run this long is sample enough.
LONG_RUN_SECONDS = 2.0


def seconds_of(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def sample(work: Work, compiles: bool) -> list[float]:
    first = seconds_of(work)
    if first > LONG_RUN_SECONDS and not compiles:
        return [first]
    times: list[float] = []
    while len(times) < 3 or sum(times) < SAMPLE_SECONDS:
        times.append(seconds_of(work))
    return times


def time_peer(key: str, report: Report) -> Report:
    peer = PEERS[key](report["device"])
    results = []
    for entry in report["cases"]:
        try:
            job = peer.job(Case(entry))
            if job is None:
                continue
            times = sample(job.work, peer.compiles)
            note = job.note()
        except Exception as error:  # noqa: BLE001 (each library has exceptions of its own)
            print(
                f"peers: {peer.name} failed on {entry['name']}: {error}",
                file=sys.stderr,
            )
            continue
        results.append(
            {
                "name": entry["name"],
                "median_ms": 1000 * statistics.median(times) / job.share,
                "samples": len(times),
                "note": note,
            }
        )
    return {"key": key, "name": peer.name, "version": peer.version, "cases": results}


def print_table(report: Report) -> None:
    print(f"{report['device']['name']}, {report['host_cores']} host cores. Median ms.")
    for ours in report["cases"]:
        print(f"{ours['name']}\n  {'clpix':<24}{ours['median_ms']:10.3f}")
        for peer in report["peers"]:
            for theirs in peer["cases"]:
                if theirs["name"] != ours["name"]:
                    continue
                label = f"{peer['name']} {peer['version']}"
                ratio = theirs["median_ms"] / ours["median_ms"]
                line = f"  {label:<24}{theirs['median_ms']:10.3f}{ratio:9.1f}x  {theirs['note']}"
                print(line.rstrip())


def run_clbench(command: list[str]) -> Report:
    try:
        done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    except OSError as error:
        sys.exit(
            f"peers: cannot run {command[0]} ({error.strerror}); name it with --clbench"
        )
    if done.returncode != 0:
        sys.exit(done.returncode)
    report: Report = json.loads(done.stdout)
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--clbench", default="clbench", help="the clbench program")
    parser.add_argument(
        "--case", nargs="+", default=DEFAULT_CASES, help="clbench's cases"
    )
    parser.add_argument("--peer", nargs="+", default=list(PEERS), choices=list(PEERS))
    parser.add_argument(
        "--output", type=Path, help="write clbench's JSON, with the peers added"
    )
    parser.add_argument("--chart", type=Path, help="draw an SVG chart")
    options, rest = parser.parse_known_args()
    for path in (options.output, options.chart):
        if path and not path.parent.is_dir():
            parser.error(f"there is no folder {path.parent}")
    if any(word.split("=")[0] == "--image" for word in rest):
        parser.error("the peers run on noise: give --size instead of --image")
    if options.chart:
        try:
            from chart import draw
        except ImportError as error:
            sys.exit(f"peers: the chart needs Matplotlib ({error})")

    report = run_clbench([options.clbench, "--json", *rest, "--case", *options.case])
    report["peers"] = []
    for key in options.peer:
        try:
            report["peers"].append(time_peer(key, report))
        except (ImportError, Unavailable) as error:
            print(f"peers: leaving out {key}: {error}", file=sys.stderr)
    print_table(report)
    if options.output:
        options.output.write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")
    if options.chart:
        draw(report, options.chart)


if __name__ == "__main__":
    main()
