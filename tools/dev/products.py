"""Compiles the fused kernel's faster paths, which no runtime without a GPU takes, and fails
unless each one's instruction is in the output. AMD's and Intel's cards get the programs and
the options that the library chooses for them, and one without the instruction must not ask."""

import sys
import tempfile
from pathlib import Path

from spills import BIN, TOOLS, bookworm, run, run_from_bookworm, write_programs

NVIDIA = (
    "-target nvptx64-nvidia-nvcl -march=sm_80 -Xclang -target-feature -Xclang +ptx70"
    " -D__NV_CL_C_VERSION=120"
)
AMD = "-target amdgcn-amd-amdhsa -mcpu=gfx906 --rocm-device-lib-path={libraries}"
# Only clang's full header declares the extension's functions.
KHRONOS = (
    "-target spir64 -emit-llvm -cl-no-stdinc -include opencl-c.h"
    " -Dcl_khr_integer_dot_product -D__opencl_c_integer_dot_product_input_4x8bit"
)
# The name, clang's options beside the library's for gfx906, and the instruction.
PATHS = [
    ("sm_80", NVIDIA, "dp4a.u32.u32"),
    ("sm_80", NVIDIA + " -UPRODUCTS -DPRODUCTS=2", "mma.sync.aligned"),
    ("gfx906", AMD, "v_dot4_u32_u8"),
    ("cl_khr_integer_dot_product", KHRONOS, "_Z3dotDv4_hS_"),  # dot(uchar4, uchar4)
]
PORTABLE = ["gfx900:xnack-", "gfx90c:xnack-", "gfx1010:xnack-", "skl"]


def program_for(card: str, folder: Path) -> tuple[Path, str]:
    write_programs(card, folder)
    source = folder / "clpix-match-fused.cl"
    return source, source.with_suffix(".options").read_text()


def with_clang(target: str, folder: Path) -> str:
    libraries = f"{bookworm()}/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"
    source, options = program_for("gfx906", folder)
    return run_from_bookworm(
        "/usr/lib/llvm-15/bin/clang",
        *options.split(),
        *(word.format(libraries=libraries) for word in target.split()),
        *("-O3", "-S", "-o", "-", source),
    )


def with_ocloc(card: str, folder: Path) -> str:
    source, options = program_for(card, folder)
    run_from_bookworm(
        "/usr/bin/ocloc",
        *("compile", "-file", source, "-device", card, "-options", options),
        *("-out_dir", folder, "-output", card, "-output_no_suffix"),
    )
    dump = folder / card.upper()
    dump.mkdir()
    # ocloc seeks its disassembler by a name that only the development package has.
    iga = f"{bookworm()}/usr/lib/x86_64-linux-gnu/libiga64.so.1"
    (dump / "libiga64.so").symlink_to(iga)
    run_from_bookworm(
        "/usr/bin/ocloc",
        *("disasm", "-file", folder / card, "-device", card, "-dump", dump),
        libraries_in=dump,
    )
    return "".join(file.read_text() for file in dump.glob("*.asm"))


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        outputs = [
            (label, with_clang(target, folder), instruction)
            for label, target, instruction in PATHS
        ]
        outputs += [
            (card, with_ocloc(card, folder), "dp4a (") for card in ("tgllp", "dg2")
        ]
        options = {card: program_for(card, folder)[1] for card in PORTABLE}
        run(TOOLS / "on-radeon", "bonaire", BIN / "write_gpu_programs", folder)
        options["bonaire"] = (folder / "clpix-match-fused.options").read_text()
    for label, assembly, instruction in outputs:
        print(f"{label}: {assembly.count(instruction)} of {instruction.split()[0]}")
    wrong = [card for card, text in options.items() if "-DPRODUCTS=0" not in text]
    for card in wrong:
        print(f"{card} asks for an instruction that it lacks")
    return int(bool(wrong) or not all(word in text for _, text, word in outputs))


if __name__ == "__main__":
    sys.exit(main())
