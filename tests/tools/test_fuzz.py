"""Our own readers under libFuzzer and the address and undefined-behaviour sanitizers.

CLPIX_FUZZ_RUNS sets the number of inputs, for a longer search than the tests' own.
"""

import os
from pathlib import Path

from samples import write_samples
from support import run

ROOT = Path(__file__).resolve().parents[2]
SOURCES = [
    *(
        f"tools/support/imageio/{name}"
        for name in [
            "bmp",
            "npy",
            "npy_header",
            "pnm",
            "colour",
            "orientation",
            "raster",
            "samples",
            "source",
        ]
    ),
    "tools/support/common/output_file",
    "tools/support/os/posix",
    "tests/tools/fuzz_readers",
]
WORDS = [
    "True",
    "False",
    "<f2",
    ">i8",
    "|b1",
    "<u4",
    "|i1",
    "P1",
    "P3",
    "PF",
    "65535",
    "#",
]


def test_fuzzing_finds_nothing():
    sources = [ROOT / f"{name}.cpp" for name in SOURCES]
    includes = [
        f"-I{ROOT / folder}"
        for folder in ["tools/support", "lib/include", "cache/include", "cache/private"]
    ]
    sanitizers = [
        "-fsanitize=fuzzer,address,undefined",
        "-fno-sanitize-recover=all",
        "-D_GLIBCXX_ASSERTIONS",
    ]
    run(
        "clang++",
        "-std=c++17",
        "-O1",
        "-gline-tables-only",
        *sanitizers,
        *includes,
        *sources,
        "-o",
        "fuzz",
    )

    for path in write_samples("corpus", size=(3, 5)):
        if path.suffix in [".png", ".jpg", ".gif", ".webp"]:
            path.unlink()  # TIFFs stay: an EXIF block has their layout.
    Path("words").write_text("".join(f'"{word}"\n' for word in WORDS))
    runs = os.environ.get("CLPIX_FUZZ_RUNS", "200000")
    log = run(
        "./fuzz",
        "corpus",
        "-dict=words",
        "-seed=1",
        f"-runs={runs}",
        "-max_len=400",
        "-malloc_limit_mb=64",
        "-timeout=20",
        timeout=None,
    )
    assert f"Done {runs} runs" in log.stderr
