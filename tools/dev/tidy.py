"""Runs clang-tidy on every source file of a build: tidy.py BUILD [PATH_PREFIX...]

Nearly all of clang-tidy's time goes into system headers, so the files of a folder are joined
and checked as one. Files whose private names clash are found by the compiler and joined apart.
"""

import bisect
import itertools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# A directive ends the run of includes in which readability-duplicate-include looks for repeats.
SEPARATOR = "#undef CLPIX_NEXT_FILE\n"


@dataclass
class Group:
    files: list[Path]
    flags: list[str]


class Joined:
    """Source files as one, with the way back from its lines to theirs."""

    def __init__(self, files: list[Path], folder: str) -> None:
        self.files = files
        # At the same place in a copy of the tree, so that the same settings apply.
        self.path = Path(folder) / files[0].relative_to(ROOT).with_stem("joined")
        self.path.parent.mkdir(parents=True)
        for parent in files[0].relative_to(ROOT).parents:
            if (ROOT / parent / ".clang-tidy").exists():
                shutil.copy(ROOT / parent / ".clang-tidy", folder / parent)
        texts = [file.read_text() + SEPARATOR for file in files]
        self.starts = [0, *itertools.accumulate(text.count("\n") for text in texts)]
        self.place = re.compile(re.escape(str(self.path)) + r":(\d+)")
        self.path.write_text("".join(texts))

    def origin(self, line: str) -> tuple[Path, int]:
        index = bisect.bisect_left(self.starts, int(line)) - 1
        return self.files[index], int(line) - self.starts[index]

    def translate(self, output: str) -> str:
        return self.place.sub(lambda at: "{}:{}".format(*self.origin(at[1])), output)

    def files_with_errors(self, output: str) -> set[Path]:
        lines = re.findall(self.place.pattern + r":\d+: error", output)
        return {self.origin(line)[0] for line in lines}


def flags_of(command: str) -> Iterator[str]:
    words = iter(shlex.split(command))
    for word in words:
        if word == "-isystem":
            yield word + next(words)
        elif word.startswith(("-I", "-D", "-std=")):
            yield word


def groups_of(build: Path, prefixes: list[str]) -> list[Group]:
    """Files of one folder and one target, with all the flags that any of them has."""
    groups: dict[tuple[Path, str], Group] = defaultdict(lambda: Group([], []))
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"]).resolve()
        if file.is_relative_to(build) or not any(
            file.is_relative_to(ROOT / prefix) for prefix in prefixes
        ):
            continue
        target = re.findall(r"CMakeFiles/(\S+)\.dir/", entry["command"])[-1]
        # Seeing more bodies, clang-tidy 14 would blame main() for what its lambdas throw.
        alone = "\nint main(" in file.read_text()
        group = groups[file if alone else file.parent, target]
        group.files.append(file)
        flags = [*group.flags, *flags_of(entry["command"]), f"-iquote{file.parent}"]
        group.flags = list(dict.fromkeys(flags))
    return sorted(groups.values(), key=lambda group: -len(group.files))


def check(group: Group) -> str:
    """Returns the findings."""
    with tempfile.TemporaryDirectory() as folder:
        joined = Joined(group.files, folder)
        if len(group.files) > 1:
            probe = ["clang++", "-fsyntax-only", "-w", "-ferror-limit=0", *group.flags]
            result = run(*probe, str(joined.path))
            if result.returncode != 0:
                apart = joined.files_with_errors(result.stderr) - {group.files[0]}
                apart = apart or set(group.files[1::2])
                together = [file for file in group.files if file not in apart]
                parts = [together, sorted(apart)]
                return "".join(check(Group(files, group.flags)) for files in parts)
        result = run("clang-tidy", "--quiet", str(joined.path), "--", *group.flags)
        if result.returncode == 0:
            return ""
        return joined.translate(result.stdout + result.stderr) or "clang-tidy died\n"


def run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, check=False)


def main() -> int:
    groups = groups_of(Path(sys.argv[1]).resolve(), sys.argv[2:] or ["."])
    failed = not groups
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for findings in pool.map(check, groups):
            print(findings, end="", flush=True)
            failed |= bool(findings)
    print(f"clang-tidy checked {sum(len(group.files) for group in groups)} files")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
