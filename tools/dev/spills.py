"""Compiles the GPU programs with the vendors' own compilers, and fails if a kernel keeps
anything in private memory. On a GPU that is video memory, so it costs as much as a pixel."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

TOOLS = Path(__file__).resolve().parent
BIN = TOOLS.parent.parent / "build/bin"
CARDS = {
    "radeonsi": ["bonaire", "navi31"],
    "amd": ["gfx701", "gfx906", "gfx1030"],
    "intel-gpu": ["skl", "tgllp", "dg2"],
}
LOCAL_MEMORY = 32 * 1024


@dataclass
class Kernel:
    card: str
    name: str
    excess: dict[str, int]  # Amounts that should be 0, by their unit.

    def faults(self) -> list[str]:
        return [
            f"{self.card}: {self.name} has {amount} {unit}"
            for unit, amount in self.excess.items()
            if amount > 0
        ]


def run(*command: object, **variables: str) -> subprocess.CompletedProcess[str]:
    # A compiler can hang.
    words = ["timeout", "--verbose", "5m", *map(str, command)]
    done = subprocess.run(
        words,
        env=os.environ | variables,
        capture_output=True,
        encoding="latin-1",
        check=False,
    )
    if done.returncode != 0:
        sys.exit(f"failed: {' '.join(words)}\n{(done.stdout + done.stderr)[-4000:]}")
    return done


@cache
def bookworm() -> str:
    return run(TOOLS / "debian-root", "bookworm").stdout.strip()


def run_from_bookworm(program: str, *arguments: object) -> str:
    """The machine's libraries come first, because its loader needs its own C library."""
    libraries = "/usr/lib/x86_64-linux-gnu"
    search = f"{libraries}:{bookworm()}{libraries}"
    return run(bookworm() + program, *arguments, LD_LIBRARY_PATH=search).stdout


def with_radeonsi(card: str, part: str) -> list[Kernel]:
    done = run(
        *(TOOLS / "on-radeon", card, BIN / "private_memory", part),
        AMD_DEBUG="cs,asm,stats",
        MESA_SHADER_CACHE_DISABLE="true",
        CLPIX_DEVICE="",
    )
    kernels = [
        Kernel(card, f"{program}/{name}", {"bytes of scratch": int(size)})
        for program, name, size in map(str.split, done.stdout.splitlines())
    ]
    # The driver makes two shaders of a kernel, and only its log tells of both.
    logged = re.findall(r"^Scratch: (\d+) bytes per wave", done.stderr, re.MULTILINE)
    if len(logged) < len(kernels):
        sys.exit(f"{card}: the driver logged too few shaders")
    if kernels and not any(kernel.faults() for kernel in kernels):
        kernels[0].excess["bytes of scratch, or a later shader has"] = max(
            map(int, logged)
        )
    return kernels


def with_clang(card: str, source: Path) -> list[Kernel]:
    libraries = f"{bookworm()}/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"
    assembly = run_from_bookworm(
        "/usr/lib/llvm-15/bin/clang",
        *("-target", "amdgcn-amd-amdhsa", f"-mcpu={card}", "-O3", "-S", "-o", "-"),
        f"--rocm-device-lib-path={libraries}",
        *source.with_suffix(".options").read_text().split(),
        source,
    )
    kernels = []
    for entry in assembly.split("\namdhsa.kernels:")[1].split("\n  - ")[1:]:
        facts = dict(re.findall(r"^    \.(\w+): +(\S+)$", entry, re.MULTILINE))
        if "symbol" not in facts:
            break  # The next list of the metadata.
        local_bytes = int(facts["group_segment_fixed_size"])
        excess = {
            "spilled vector registers": int(facts["vgpr_spill_count"]),
            "spilled scalar registers": int(facts["sgpr_spill_count"]),
            "bytes of local memory too many": local_bytes - LOCAL_MEMORY,
        }
        kernels.append(Kernel(card, f"{source.stem}/{facts['name']}", excess))
    return kernels


def with_ocloc(card: str, source: Path) -> list[Kernel]:
    folder = source.parent / card
    run_from_bookworm(
        "/usr/bin/ocloc",
        *("compile", "-file", source, "-device", card, "--format", "zebin"),
        *("-options", source.with_suffix(".options").read_text()),
        *("-out_dir", folder, "-output", source.stem, "-output_no_suffix"),
    )
    # The binary describes its kernels in YAML.
    binary = (folder / source.stem).read_text(encoding="latin-1")
    listing = re.split(r"\n(?=\S)", binary.split("\nkernels:")[1])[0]
    kernels = []
    for entry in listing.split("\n  - name:")[1:]:
        buffers = re.findall(r"usage: +(\w+)_space\n +size: +(\d+)", entry)
        excess = {f"bytes of {usage} space": int(size) for usage, size in buffers}
        if not (name := entry.split()[0]).startswith("Intel_Symbol_Table"):
            kernels.append(Kernel(card, f"{source.stem}/{name}", excess))
    return kernels


def jobs_of(
    compiler: str, part: str, sources: list[Path]
) -> list[Callable[[], list[Kernel]]]:
    if compiler == "radeonsi":
        return [partial(with_radeonsi, card, part) for card in CARDS[compiler]]
    build = with_clang if compiler == "amd" else with_ocloc
    return [partial(build, card, file) for card in CARDS[compiler] for file in sources]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compilers", nargs="+", choices=CARDS)
    parser.add_argument("--only", default="", help="a part of the programs' names")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        run(BIN / "write_gpu_programs", folder)
        files = sorted(Path(folder).glob("*.cl"))
        sources = [file for file in files if options.only in file.stem]
        jobs = [
            job
            for compiler in options.compilers
            for job in jobs_of(compiler, options.only, sources)
        ]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            found = list(pool.map(lambda job: job(), jobs))
    if not found or not all(found):
        sys.exit("a compiler reported no kernel")

    kernels = [kernel for program in found for kernel in program]
    for card in dict.fromkeys(kernel.card for kernel in kernels):
        print(f"{card}: {sum(kernel.card == card for kernel in kernels)} kernels")
    faults = [fault for kernel in kernels for fault in kernel.faults()]
    print("\n".join(faults) or "No kernel spills or uses private memory.")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
