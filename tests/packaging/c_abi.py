"""Describes the C interface, a line for each call, field and constant.

Run as a program, it records that for the version of the libraries in build/.
"""

import json
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
RECORDS = HERE / "c_abi"


def describe(*include_folders):
    """The order and types of a struct's fields decide its layout on every platform."""
    command = [
        "clang",
        "-xc",
        "-std=c99",
        "-fsyntax-only",
        "-Xclang",
        "-ast-dump=json",
        "-",
    ]
    tree = subprocess.check_output(
        [*command, *(f"-I{folder}" for folder in include_folders)],
        input=b"#include <clpix/clpix.h>",
    )
    lines = []
    for node in json.loads(tree)["inner"]:
        name, kind, members = (
            node.get("name", ""),
            node["kind"],
            [one for one in node.get("inner", []) if one["kind"].endswith("Decl")],
        )
        if kind == "EnumDecl" and members[0]["name"].startswith("CLPIX_"):
            lines += [f"constant {one['name']} = {value_of(one)}" for one in members]
        elif not name.startswith("clpix_"):
            continue
        elif kind == "FunctionDecl":
            lines.append(f"call {name}: {node['type']['qualType']}")
        elif kind == "TypedefDecl" and not node["type"]["qualType"].startswith(
            "struct "
        ):
            lines.append(f"type {name}: {node['type']['qualType']}")
        elif kind == "RecordDecl":
            texts = [f"{one['name']}: {one['type']['qualType']};" for one in members]
            lines.append(" ".join([f"struct {name}", *texts]))
    return sorted(lines)


def value_of(node):
    return node.get("value") or value_of(node["inner"][0])


def broken_since(earlier, current):
    """The lines of an earlier record that no longer hold. Only option structs may grow."""
    return [
        line
        for line in earlier
        if line not in current
        and not (
            " struct_size: " in line and any(now.startswith(line) for now in current)
        )
    ]


def record_of(library):
    """libclpix.so.2.3.0 has the record 2.3.txt."""
    major, minor = library.resolve().name.split(".")[2:4]
    return RECORDS / f"{major}.{minor}.txt"


if __name__ == "__main__":
    root = HERE.parents[1]
    record = record_of(root / "build/lib/libclpix.so")
    if record.exists():
        sys.exit(f"{record.name} is recorded already; raise the version, and build")
    record.write_text(
        "\n".join(describe(root / "lib/include", root / "cache/include")) + "\n"
    )
