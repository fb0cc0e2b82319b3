"""Compiles the fused kernel's faster paths, which no runtime without a GPU takes, and fails
unless each one's instruction is in the output."""

import sys
import tempfile
from pathlib import Path

from spills import BIN, bookworm, run, run_from_bookworm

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
# The name, clang's options, the value of PRODUCTS, and the instruction.
PATHS = [
    ("sm_80", NVIDIA, 1, "dp4a.u32.u32"),
    ("sm_80", NVIDIA, 2, "mma.sync.aligned"),
    ("gfx906", AMD, 1, "v_dot4_u32_u8"),
    ("cl_khr_integer_dot_product", KHRONOS, 1, "_Z3dotDv4_hS_"),  # dot(uchar4, uchar4)
]


def main() -> int:
    libraries = f"{bookworm()}/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"
    counts = []
    with tempfile.TemporaryDirectory() as folder:
        run(BIN / "write_gpu_programs", folder)
        source = Path(folder) / "clpix-match-fused.cl"
        for name, target, products, instruction in PATHS:
            assembly = run_from_bookworm(
                "/usr/lib/llvm-15/bin/clang",
                *(word.format(libraries=libraries) for word in target.split()),
                *source.with_suffix(".options").read_text().split(),
                *("-UPRODUCTS", f"-DPRODUCTS={products}", "-O3", "-S", "-o", "-"),
                source,
            )
            counts.append(assembly.count(instruction))
            print(f"{name}: {counts[-1]} of {instruction}")
    return int(not all(counts))


if __name__ == "__main__":
    sys.exit(main())
