"""Wick's table and files against `go tool pprof`."""

import random
import subprocess
import time
from pathlib import Path

import pytest

from pprof_tool import pprof_top, wick_top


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
        ("heap.pprof", ["--type", "inuse_objects"], ["-sample_index=inuse_objects"]),
        ("mutex.pprof", [], ["-unit=ns"]),
        ("mutex.pprof", ["--type", "contention-count"], ["-sample_index=contentions"]),
        ("goroutine.pprof", ["--type", "threads"], []),
    ],
)
def test_the_table_of_a_go_profile_is_the_same(cli, go_profiles, name, ours, theirs):
    expected, _ = pprof_top(go_profiles / name, *theirs)
    assert "main.even" in [row[0] for row in expected]
    assert wick_top(cli, "--file", go_profiles / name, *ours) == expected


@pytest.mark.parametrize(
    "name, kind, index, unit",
    [
        ("heap", "inuse", "inuse_space", "B"),
        ("heap", "alloc", "alloc_space", "B"),
        ("mutex", "contention", "delay", "ns"),
        ("mutex", "contention-count", "contentions", "count"),
        ("goroutine", "threads", "threads", "count"),
    ],
)
def test_gos_types_have_wicks_names_here_and_gos_in_files(
    cli, go_profiles, name, kind, index, unit
):
    path = go_profiles / f"{name}.pprof"
    metadata = cli.data("--file", path, "--type", kind, "-o", "a.pprof")["metadata"]
    assert (metadata["type"], metadata["cores"]) == (kind, None)
    assert metadata["samples"] >= 1
    table = pprof_top(cli.directory / "a.pprof", f"-sample_index={index}", f"-unit={unit}")
    assert table == (wick_top(cli, "--file", "a.pprof"), "")
    cli.run("check", "--base", path, "--new", "a.pprof", "--type", kind, "--by=amount")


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


def test_a_path_keeps_the_stacks_through_that_file(cli, go_profiles):
    path = go_profiles / "cpu.pprof"
    expected, _ = pprof_top(path, "-unit=ns", r"-focus=recursive\.go")
    assert expected and wick_top(cli, "--file", path, "--path", r"recursive\.go") == expected
    assert cli.error("--file", path, "--path", "absent", status=3)
