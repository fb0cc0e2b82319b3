"""Fuzzes the entry and bundle readers under the address and undefined-behaviour sanitizers."""

import os
import struct
from pathlib import Path

HERE = Path(__file__).parent
CACHE = HERE.parents[1] / "cache"
NAMES = ["driver", "entry", "error", "format", "key", "offline"]
RUNS = os.environ.get("CLPIX_FUZZ_RUNS", "100000")


def number(value):
    return struct.pack("<Q", value)


def texts(*values):
    return b"".join(number(len(value)) + value for value in values)


def test_the_readers_survive(run, tmp_path):
    # As one translation unit, which compiles several times faster.
    units = [CACHE / f"src/{name}.cpp" for name in NAMES]
    units.append(HERE / "fuzz_readers.cpp")
    (tmp_path / "all.cpp").write_text("".join(f'#include "{unit}"\n' for unit in units))
    flags = (
        "-std=c++17 -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all"
    )
    others = [CACHE / "src/hash.cpp", CACHE / "src/os_posix.cpp"]
    folders = [f"-I{CACHE}/include", f"-I{CACHE}/private", f"-I{CACHE}/src"]
    run("clang++", *flags.split(), *folders, "all.cpp", *others, "-o", "fuzzer")

    (tmp_path / "corpus").mkdir()
    for label in [b"driver", b"settings"]:
        body = (
            texts("名前".encode())
            + number(1)
            + texts(label, b"2", b"code", b"")
            + number(1)
        )
        (tmp_path / "corpus" / label.decode()).write_bytes(body)
    result = run("./fuzzer", "-seed=1", f"-runs={RUNS}", "-max_len=1024", "corpus")
    assert f"Done {RUNS} runs" in result.stderr
