"""Compiles the GPU programs with the vendors' own compilers, and fails if a kernel keeps
anything in private memory. On a GPU that is video memory, so it costs as much as a pixel.
Each card gets the programs and the options that the library would choose for it."""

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
    "rocm": ["gfx1030", "gfx900:xnack-", "gfx1100"],
    "intel-gpu": ["skl", "tgllp", "dg2"],
}
LOCAL_MEMORY = 32 * 1024
# The check must find fault with both of these, or it has gone blind.
FAULTY = """
kernel void indexes(global int* a) {
  int held[300];
  for (int i = 0; i < 300; ++i) held[i] = a[i + get_global_id(0)];
  a[get_global_id(0)] = held[a[get_global_id(0)]];
}
#define FOUR(do, i) do(i##0) do(i##1) do(i##2) do(i##3)
#define SIXTEEN(do, i) FOUR(do, i##0) FOUR(do, i##1) FOUR(do, i##2) FOUR(do, i##3)
#define LOAD(i) int8 v##i = a[i];
#define STORE(i) a[i + 1] = v##i;
kernel void spills(global volatile int8* a) {
  a += get_global_id(0);
  SIXTEEN(LOAD, 1) SIXTEEN(LOAD, 2) SIXTEEN(LOAD, 3)
  SIXTEEN(STORE, 1) SIXTEEN(STORE, 2) SIXTEEN(STORE, 3)
}
"""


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


def run(
    *command: object, status: int = 0, **variables: str
) -> subprocess.CompletedProcess[str]:
    # A compiler can hang.
    words = ["timeout", "--verbose", "5m", *map(str, command)]
    done = subprocess.run(
        words,
        env=os.environ | variables,
        capture_output=True,
        encoding="latin-1",
        check=False,
    )
    if done.returncode != status:
        sys.exit(f"failed: {' '.join(words)}\n{(done.stdout + done.stderr)[-4000:]}")
    return done


@cache
def bookworm() -> str:
    return run(TOOLS / "debian-root", "bookworm").stdout.strip()


def run_from_bookworm(
    program: str, *arguments: object, libraries_in: object = ""
) -> str:
    """The machine's libraries come first, because its loader needs its own C library."""
    libraries = "/usr/lib/x86_64-linux-gnu"
    search = f"{libraries}:{bookworm()}{libraries}:{libraries_in}".rstrip(":")
    return run(bookworm() + program, *arguments, LD_LIBRARY_PATH=search).stdout


def on_mock_rocm(card: str, folder: Path, *variables: str) -> list[object]:
    """The start of a command whose only device is a mock of this card."""
    vendor = folder / "mock.icd"
    vendor.write_text(str(BIN.parent / "tests/cache/libfake_rocm.so"))
    settings = [f"OCL_ICD_VENDORS={vendor}", f"FAKE_ROCM_CARD={card}", *variables]
    return ["env", "-uOCL_ICD_FILENAMES", "-uCLPIX_DEVICE", *settings]


def write_programs(card: str, folder: Path) -> None:
    driver = (
        on_mock_rocm(card, folder)
        if card.startswith("gfx")
        else [TOOLS / "on-intel-gpu", card]
    )
    run(*driver, BIN / "write_gpu_programs", folder)


def amd_kernel(card: str, source: Path, name: str, facts: dict[str, int]) -> Kernel:
    excess = {
        "spilled vector registers": facts["vgpr_spill_count"],
        "spilled scalar registers": facts["sgpr_spill_count"],
        "bytes of private memory": facts["private_segment_fixed_size"],
        "bytes of local memory too many": facts["group_segment_fixed_size"]
        - LOCAL_MEMORY,
    }
    return Kernel(card, f"{source.stem}/{name}", excess)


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
        numbers = {key: int(value) for key, value in facts.items() if value.isdigit()}
        kernels.append(amd_kernel(card, source, facts["name"], numbers))
    return kernels


def with_rocm(card: str, source: Path) -> list[Kernel]:
    folder = source.with_suffix(".cache")
    run(
        *(TOOLS / "on-rocm", BIN / "clprime", "build", source, "--for", card),
        "--options=" + source.with_suffix(".options").read_text(),
        *("--cache-dir", folder),
    )
    # The entry holds the code object, which describes its kernels in MessagePack.
    (entry,) = folder.glob("*.program")
    number = rb"([\x00-\x7f])|\xcc(.)|\xcd(..)|\xce(....)"
    kernels = []
    for part in entry.read_bytes().split(b"\xb9.group_segment_fixed_size")[1:]:
        pairs = re.findall(
            rb"\.(\w+_(?:count|fixed_size))(?:%b)" % number,
            b".group_segment_fixed_size" + part,
            re.DOTALL,
        )
        facts = {key.decode(): int.from_bytes(b"".join(of)) for key, *of in pairs}
        name = re.findall(rb"\.symbol[^a-z]+(\w+)\.kd", part)[0].decode()
        kernels.append(amd_kernel(card, source, name, facts))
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
    compiler: str, card: str, part: str, folder: Path
) -> list[Callable[[], list[Kernel]]]:
    if compiler == "radeonsi":
        return [partial(with_radeonsi, card, part)]
    build = {"amd": with_clang, "rocm": with_rocm, "intel-gpu": with_ocloc}[compiler]
    folder.mkdir()
    write_programs(card, folder)
    sources = [file for file in sorted(folder.glob("*.cl")) if part in file.stem]
    if card == CARDS[compiler][0]:
        faulty = folder / "faulty.cl"
        faulty.write_text(FAULTY)
        faulty.with_suffix(".options").write_text("-cl-std=CL1.2")
        faults = [kernel.faults() for kernel in build(card, faulty)]
        if len(faults) != 2 or not all(faults):
            sys.exit(f"{card}: kernels that are made to spill gave only {faults}")
    return [partial(build, card, file) for file in sources]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compilers", nargs="+", choices=CARDS)
    parser.add_argument("--only", default="", help="a part of the programs' names")
    parser.add_argument("--one-card", action="store_true", help="of each compiler")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        jobs = [
            job
            for compiler in options.compilers
            for i, card in enumerate(CARDS[compiler][: 1 if options.one_card else None])
            for job in jobs_of(
                compiler, card, options.only, Path(folder, f"{compiler}{i}")
            )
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
