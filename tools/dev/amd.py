"""Compiles every GPU program for AMD cards, and fails on a register spill: amd.py BUILD"""

import itertools
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CARDS = ["gfx701", "gfx906", "gfx1030"]
LOCAL_MEMORY = 32 * 1024


@dataclass
class Kernel:
    name: str
    card: str
    vector_registers: int
    local_bytes: int
    vector_spills: int
    scalar_spills: int

    def faults(self) -> list[str]:
        found = {
            f"spills {self.vector_spills} vector registers": self.vector_spills > 0,
            f"spills {self.scalar_spills} scalar registers": self.scalar_spills > 0,
            f"needs {self.local_bytes} local bytes": self.local_bytes > LOCAL_MEMORY,
        }
        return [f"{self.card}: {self.name} {text}" for text in found if found[text]]


def compile_for(card: str, source: Path) -> list[Kernel]:
    libraries = next(Path("/usr/lib").glob("*/amdgcn/bitcode"))
    target = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={card}"]
    options = source.with_suffix(".options").read_text().split()
    command = ["clang-15", *target, f"--rocm-device-lib-path={libraries}", "-O3", "-S"]
    assembly = subprocess.check_output(
        [*command, *options, str(source), "-o", "-"], text=True
    )
    kernels = []
    for entry in assembly.split("\namdhsa.kernels:")[1].split("\n  - ")[1:]:
        facts = dict(re.findall(r"^    \.(\w+): +(\S+)$", entry, re.MULTILINE))
        if "symbol" not in facts:
            break  # The next list of the metadata.
        kernels.append(
            Kernel(
                f"{source.stem}/{facts['name']}",
                card,
                int(facts["vgpr_count"]),
                int(facts["group_segment_fixed_size"]),
                int(facts["vgpr_spill_count"]),
                int(facts["sgpr_spill_count"]),
            )
        )
    if not kernels:
        raise RuntimeError(f"no kernel found in {source.stem} for {card}")
    return kernels


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        writer = Path(sys.argv[1]) / "bin/write_gpu_programs"
        subprocess.check_call([str(writer), folder])
        jobs = itertools.product(CARDS, sorted(Path(folder).glob("*.cl")))
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            programs = pool.map(lambda job: compile_for(*job), jobs)
            kernels = list(itertools.chain.from_iterable(programs))
    for card in CARDS:
        own = [kernel for kernel in kernels if kernel.card == card]
        print(
            f"{card}: {len(own)} kernels, at most"
            f" {max(kernel.vector_registers for kernel in own)} vector registers"
            f" and {max(kernel.local_bytes for kernel in own)} bytes of local memory"
        )
    faults = [fault for kernel in kernels for fault in kernel.faults()]
    print("\n".join(faults) or "No kernel spills a register.")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
