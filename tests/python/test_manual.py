"""The Python programs of the README and the manual."""

import re

import pytest
from support import ROOT, python

RECIPES = re.findall(
    r"## (.+?)\n.*?```python\n(.*?)```\s+```text\n(.*?)```",
    (ROOT / "docs/recipes.md").read_text(),
    re.DOTALL,
)


def run_programs_of(page):
    names = {}
    programs = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    for program in programs:
        exec(program, names)  # noqa: S102
    return names


@pytest.mark.parametrize(
    "title, program, output", RECIPES, ids=[one[0] for one in RECIPES]
)
def test_a_recipe_prints_what_the_page_says(title, program, output, capsys):
    assert len(RECIPES) == (ROOT / "docs/recipes.md").read_text().count("\n## ")
    exec(program, {})  # noqa: S102
    assert capsys.readouterr().out == output


def test_the_readme(capsys):
    run_programs_of("README.md")
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 5 and lines[0] == "75 170 1.0"


def test_the_script_that_times_the_peers():
    table = python(ROOT / "tools/peers/from_python.py", "--case", "in 128")
    assert re.search(r"^find 32. in 128.( +\d+\.\d+){3,4}$", table, re.MULTILINE)


def test_the_python_page():
    names = run_programs_of("docs/python.md")
    assert names["hits"][0][:2] == names["best"].max_at == (200, 90)
    assert (names["brighter"].get() == names["gray"].clip(0, 250) + 5).all()
    assert names["found"][0][:2] == (200, 90) and names["likely"].get()[90, 200] == 1


def test_the_page_on_locating():
    pose = run_programs_of("docs/locating.md")["pose"]
    assert (round(pose.x, 1), round(pose.y, 1)) == (334.5, 43.5) and pose.score < 0.85


def test_the_page_on_films():
    names = run_programs_of("docs/films.md")
    assert names["track"] == [100, 97, 94, 91, 88]
    assert names["drift"].dx.round(2).tolist() == [0, -3, -6, -9, -12]
    first = names["film"][0].astype(int)
    assert abs(names["steady"] - first)[:, 13:].max() <= 1
    assert abs(names["upright"] - first[40:120, 80:160]).max() <= 1
