"""`wick diff`, `check` and `services`, and the views of `get` that span time."""

import collections
import json
import random
import time

import pytest


def folded(cli, name, counts):
    return cli.file(name, "".join(f"app;{stack} {count}\n" for stack, count in counts.items()))


def compare(cli, command, base, new, *flags, status=0):
    files = ["--base", folded(cli, "base.folded", base), "--new", folded(cli, "new.folded", new)]
    answer = json.loads(cli.run(command, "--json", *files, *flags, status=status).stdout)
    return answer.get("data") or answer["error"]


def test_a_longer_baseline_changes_nothing(cli):
    data = compare(cli, "diff", {"a": 7000, "b": 3000}, {"a": 700, "b": 300})
    assert all(row["change"] == 0 and row["within_noise"] for row in data["changes"])


def test_changes_come_largest_first_with_one_graph(cli):
    data = compare(
        cli, "diff", {"a": 500, "b": 490, "gone": 10}, {"a": 300, "b": 495, "a;new": 205}
    )
    rows = [
        (r["name"], r["base_percent"], r["new_percent"], r["within_noise"]) for r in data["changes"]
    ]
    assert rows[:3] == [("new", 0, 20.5, False), ("a", 50, 30, False), ("gone", 1, 0, True)]
    graph = data["flamegraph"]
    nodes = {graph["frames"][node[1]]["name"]: node[2:] for node in graph["nodes"]}
    assert (nodes["total"], nodes["a"]) == ([0, 1000, 0, 1000], [500, 500, 300, 505])
    text = cli.run("diff", "--base", "base.folded", "--new", "new.folded").stdout
    assert "  0.0%   20.5%    +20.5   new\n" in text and "-1.0 ~ gone\n" in text


def test_noise_alone_stands_out_nowhere_among_many_functions(cli):
    chooser = random.Random(7)
    names, weights = zip(*((f"f{i}", 1 / (i + 1)) for i in range(2000)))
    for _ in range(10):
        base, new = (
            collections.Counter(chooser.choices(names, weights, k=k)) for k in (20000, 3000)
        )
        assert compare(cli, "check", base, new, "--max-increase", 0)["passed"]


@pytest.mark.parametrize(
    "base, new, flags, status",
    [
        ({"a": 100, "b": 900}, {"a": 200, "b": 900}, [], 6),
        ({"a": 100, "b": 900}, {"a": 200, "b": 900}, ["--max-increase=10%"], 0),
        ({"a": 1000, "b": 9000}, {"a": 2000, "b": 8000}, ["--max-increase=10%"], 0),
        ({"a": 10, "b": 90}, {"a": 20, "b": 90}, [], 0),
        ({"a": 10, "b": 9}, {"a": 10, "b": 9}, [], 3),
        ({"a": 10, "b": 9}, {"a": 10, "b": 9}, ["--min-samples=19"], 0),
        ({"a": 1000}, {}, ["--min-samples=0"], 3),
        ({"old;a": 1000}, {"renamed;a": 1000}, [], 0),
        ({"a": 1000}, {"a": 1000}, ["--by=cores"], 2),
        ({"a": 1000}, {"a": 1000}, ["--max-increase=lots"], 2),
        ({"a": 1000}, {"a": 1000}, ["--last-deploy"], 2),
    ],
)
def test_the_exit_status_of_check(cli, base, new, flags, status):
    answer = compare(cli, "check", base, new, *flags, status=status)
    assert answer.get("passed") == {0: True, 6: False}.get(status)


def test_check_sees_growth_that_is_all_in_a_shared_callee(cli):
    base, new = {"a;spin": 100, "b;spin": 900}, {"a;spin": 250, "b;spin": 900}
    (found,) = compare(cli, "check", base, new, status=6)["regressions"]
    assert (found["name"], found["in_callees"]) == ("a", True)


@pytest.fixture
def start(cli):
    """When the first of twelve windows starts. Version 2 is slower, and is rolled back."""
    first = int(time.time()) - 600
    for index, version in enumerate("111122221111"):
        path = folded(cli, "w.folded", {"parse": 1500 if version == "2" else 300, "send": 1200})
        labels = {"service_name": "api", "instance": "a", "version": version}
        cli.remember(path, first + 15 * (index + 1), **labels)
    return first


def test_each_way_of_choosing_sides(cli, start):
    def parse(*flags):
        changes = cli.data("api", *flags, "--by=cores", command="diff")["changes"]
        return changes[0]["base_cores"], changes[0]["new_cores"]

    assert parse("--from", start + 60, "--to", start + 120) == (0.2, 1)
    assert parse("--around", start + 60, "--window", "30s") == (0.2, 1)
    assert parse("--base", f"{start}..{start + 30}", "--new", f"{start + 60}..{start + 120}") == (
        0.2,
        1,
    )
    assert parse("--base", "version=2", "--new", f"{start}..{start + 60}") == (1, 0.2)
    assert parse("--last-deploy", "--window", "1m") == (1, 0.2)
    assert parse("--last-deploy", "--to", start + 120) == (0.2, 1)
    error = cli.error("api", "--last-deploy", "--to", start + 60, command="diff", status=3)
    assert error["details"]["reason"] == "no_deploy"


def test_peak_around_timeline_and_services(cli, start):
    peak = cli.data("api", "--peak", "25%")
    assert (peak["metadata"]["cores"], peak["top"][0]["name"]) == (1.8, "parse")
    assert cli.data("api", "--around", start + 90, "--window", "1m")["metadata"]["cores"] == 1.8
    span = cli.data("api", "--around", start + 118, "--window", "6s")
    assert span["metadata"]["samples"] == 2700 + 1500
    text = cli.run("get", "api", "--timeline", "--from", start, "--to", start + 195).stdout
    assert "▅▅▅▅████▅▅▅▅·\n" in text and "· 1 → 2\n" in text and "· 2 → 1\n" in text
    listing = cli.run("services", "--from", start, "--to", start + 60).stdout
    assert "   1.00          1  api · version 1\n" in listing
    assert cli.error("--time-range=1m", command="services", status=3)["details"]["reason"] == "idle"


@pytest.mark.parametrize(
    "package, kept",
    [("db", 1), ("net/http", 2), ("com.shop", 4), ("cart", 8), ("libz.so", 16), ("net", 2)],
)
def test_a_package_is_matched_whole_in_each_language(cli, package, kept):
    names = ["db::scan", "net/http.(*conn).serve", "com.shop.Cart.total", "Cart.total (cart.py)"]
    names += ["libz.so+0x10", "dbus::send", "com.shopping.A.b", "f (go_cart.py)"]
    path = folded(cli, "a.folded", {name: 1 << bit for bit, name in enumerate(names)})
    assert cli.data("--file", path, "--package", package)["metadata"]["total"] == kept
