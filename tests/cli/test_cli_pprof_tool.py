"""Wick's table and files against `go tool pprof`."""

import random
import re
import subprocess
import time
from pathlib import Path

import pytest

ROW = re.compile(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*?)(?: \((?:partial-)?inline\))?$")


def pprof_top(path, *flags):
    """Rows of name, self and total, and what the tool said on standard error."""
    command = ["go", "tool", "pprof", "-top", "-nodefraction=0", *flags, path]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    rows = filter(None, map(ROW.match, result.stdout.splitlines()))
    return [(row[3], int(row[1]), int(row[2])) for row in rows], result.stderr


def wick_top(cli, *arguments):
    return [(r["name"], r["self"], r["total"]) for r in cli.data("--top", 9999, *arguments)["top"]]


@pytest.fixture(scope="module")
def go_profiles(tmp_path_factory):
    directory = tmp_path_factory.mktemp("go")
    source = Path(__file__).with_name("recursive.go")
    subprocess.run(["go", "run", source], cwd=directory, check=True)
    return directory


@pytest.mark.parametrize(
    "name, ours, theirs",
    [
        ("cpu.pprof", [], ["-unit=ns"]),
        ("cpu.pprof", ["--type", "samples"], ["-sample_index=samples"]),
        (
            "cpu.pprof",
            ["--focus", "even", "--hide", "keep"],
            ["-unit=ns", "-focus=even", "-ignore=keep"],
        ),
        ("heap.pprof", [], ["-unit=B"]),
        ("heap.pprof", ["--type", "alloc"], ["-unit=B", "-sample_index=alloc_space"]),
    ],
)
def test_the_table_of_a_go_profile_is_the_same(cli, go_profiles, name, ours, theirs):
    expected, _ = pprof_top(go_profiles / name, *theirs)
    assert "main.even" in [row[0] for row in expected]
    assert wick_top(cli, "--file", go_profiles / name, *ours) == expected


def test_lines_survive_an_export(cli, go_profiles):
    rows = cli.data("--file", go_profiles / "cpu.pprof", "--lines", "--top", 9999, "-o", "a.pprof")
    ours = {(f"{r['name']} {r['file']}:{r['line']}", r["self"], r["total"]) for r in rows["top"]}
    assert any("recursive.go:" in row[0] for row in ours)
    assert set(pprof_top(cli.directory / "a.pprof", "-unit=ns", "-lines")[0]) == ours


def test_the_tool_opens_history_as_it_is(cli):
    chooser = random.Random(1)
    names = ["std::map<int, T>::at", "(anonymous namespace)::f", "_Z3foov", "libc.so+0x1a", "x [k]"]
    lines = (
        ";".join(["app", *chooser.choices(names, k=chooser.randint(1, 12))]) + f" {count}\n"
        for count in range(1, 200)
    )
    cli.remember(cli.file("a.folded", "".join(lines)), time.time(), service_name="api")
    ours = wick_top(cli, "api", "-o", "api.pb.gz")
    assert pprof_top(cli.directory / "api.pb.gz", "-unit=ns") == (ours, "")
