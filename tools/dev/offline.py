"""Primes for absent cards with AMD's real runtime or Intel's real compiler, and fails unless
a card takes the bundle and compiles nothing. AMD's card is a mock, and Intel's is its own
driver on a simulated GPU."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from spills import BIN, TOOLS, on_mock_rocm, run

ROCM_RELEASE = "3590.0"  # Debian 13's.


def expect(condition: bool, fault: str) -> None:
    if not condition:
        sys.exit(fault)


def carry(
    maker: list[object], chip: str, card: list[object], words: list[str], folder: Path
) -> None:
    here, there = ("--cache-dir", folder / chip), ("--cache-dir", folder / "card")
    bundle = folder / f"{chip}.bundle"
    made = run(*maker, BIN / "clprime", *words, "--for", chip, *here, "--json")
    run(*maker, BIN / "clprime", "export", bundle, *here)
    run(*card, BIN / "clprime", "import", bundle, *there)
    used = run(*card, BIN / "clprime", *words, *there, "--json")
    count = json.loads(made.stdout)["cache"]["compiled"]
    found = json.loads(used.stdout)["cache"]
    expect(count > 0 and found == {"compiled": 0, "loaded": count}, f"{chip}: {found}")
    print(f"{chip}: its card loaded all {count} programs")


def try_rocm(words: list[str], folder: Path) -> None:
    maker: list[object] = [TOOLS / "on-rocm"]
    card = on_mock_rocm("gfx1030", folder, f"FAKE_ROCM_RELEASE={ROCM_RELEASE}")
    carry(maker, "gfx1030", card, words, folder)
    source = folder / "own.cl"
    source.write_text("kernel void own(global int* a) { *a = __OPENCL_VERSION__; }")
    build = ("build", source, "--for", "gfx1030", "--cache-dir", folder / "own")
    refused = run(*maker, BIN / "clprime", *build, status=1)
    expect("only the card knows" in refused.stderr, refused.stderr)


def try_intel(words: list[str], folder: Path) -> None:
    maker: list[object] = [TOOLS / "on-intel-gpu", "skl"]
    carry(maker, "0x9a49", [TOOLS / "on-intel-gpu", "tgllp"], words, folder)
    unknown = run(*maker, BIN / "clprime", "--for", "0x1234", status=2)
    expect("lspci" in unknown.stderr, unknown.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vendor", choices=["rocm", "intel-gpu"])
    parser.add_argument("--quick", action="store_true", help="only a few programs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        attempt = try_rocm if options.vendor == "rocm" else try_intel
        attempt(["--ops", "add"] if options.quick else [], Path(folder))


if __name__ == "__main__":
    main()
