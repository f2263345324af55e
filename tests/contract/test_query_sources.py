"""The same samples, from the server, from history and from a file."""

import random

import pytest

from api import serving
from contract import wire
from contract.pusher import profile
from contract.windows import Windows, minutes_ago
from pprof_tool import pprof_top, wick_top

pytestmark = pytest.mark.each_storage


def test_every_source_gives_the_table_of_go_tool_pprof(cli, start, pyroscope, service):
    chooser = random.Random(4)
    names = ["other", "walk", "std::map<int, T>::at", "send [k]", *(f"f{i}" for i in range(40))]
    pusher, first = start(url=pyroscope.url), minutes_ago(10)
    for offset in -15, 0, 45, 60:
        # Recursive, and with more nodes than the server's flame graphs hold.
        count = 2500 if offset == 0 else 50
        stacks = [("app", *chooser.choices(names, k=chooser.randint(1, 14))) for _ in range(count)]
        period = 10**9 // 97
        values = {stack: chooser.randint(1, 9) * period for stack in stacks}
        pusher.submit(profile(service, values, period), start=first + offset)
    pusher.drain()

    window = [service, "--from", first, "--to", first + 60]
    server = ["--server", pyroscope.url]
    local = cli.data(*window, "-o", "history.folded")
    remote = cli.data(*window, *server, "-o", "server.folded")
    for key in "total", "cores", "samples", "from", "to", "tier":
        assert local["metadata"][key] == remote["metadata"][key]
    assert local["flamegraph"] == remote["flamegraph"]
    folded = [(cli.directory / f"{name}.folded").read_text() for name in ("history", "server")]
    assert folded[0] == folded[1]

    table = wick_top(cli, *window, *server, "-o", "server.pb.gz")
    assert table == wick_top(cli, *window) == wick_top(cli, "--file", "server.pb.gz")
    assert table == pprof_top(cli.directory / "server.pb.gz", "-unit=ns")[0]
    for flags in ["--timeline"], ["--timeline", "--step=25s"], ["--peak=1%"]:
        ours, theirs = (cli.data(*window, *flags, *source) for source in ([], server))
        assert ours.get("series", ours.get("top")) == theirs.get("series", theirs.get("top"))


def test_a_week_is_asked_for_in_days_that_neither_overlap_nor_leave_gaps(cli, gateway, service):
    cli.error(service, "--server", gateway.url, "--time-range", "7d", status=3)
    merges = [each.body for each in gateway.requests if each.path.endswith("SelectMergeProfile")]
    asked = map(wire.CLASSES["SelectMergeProfileRequest"].FromString, merges)
    days = sorted((each.start, each.end + 1) for each in asked)
    assert [end - begin for begin, end in days] == [86_400_000] * 7
    assert days[-1][1] - days[0][0] == 7 * 86_400_000


def test_a_window_on_the_edge_of_two_days_counts_once(cli, pyroscope, service):
    edge = minutes_ago(5)
    Windows(service).add(edge, {"a": 1}).add(edge - 0.001, {"a": 10}).push(pyroscope)
    flags = [service, "--server", pyroscope.url, "--from", edge - 86400]
    metadata = cli.data(*flags)["metadata"]
    assert metadata["samples"] == 11
    assert cli.data(*flags, "--timeline")["metadata"]["total"] == metadata["total"]


def test_a_window_inside_a_ranges_last_millisecond_counts(cli, start, pyroscope, service):
    pusher, edge = start(url=pyroscope.url), minutes_ago(5)
    window = {"start": edge * 10**9 - 500_000, "duration": 15 * 10**9, "gaps": []}
    pusher.stats(submit={**window, "profiles": [profile(service)]})
    pusher.drain()
    assert cli.data(service, "--server", pyroscope.url, "--to", edge)["metadata"]["samples"] == 1


def test_another_producers_type_is_found_by_wicks_name(cli, pyroscope, service):
    kind = "memory:alloc_space:bytes:space:bytes"
    Windows(service).add(minutes_ago(1), {"make": 1}, kind).push(pyroscope)
    data = cli.data(service, "--server", pyroscope.url, "--type", "alloc")
    assert (data["metadata"]["unit"], data["top"][0]["name"]) == ("bytes", "make")


def test_a_rolling_deploy_through_the_api(cli, pyroscope, service):
    """One instance at 1 core becomes two at 4/3, because `parse` doubles."""
    windows, first = Windows(service), minutes_ago(12)
    for at in range(0, 330, 15):
        windows.add(first + at, {"app;parse": 95, "app;send": 190}, instance="a", version="1")
    for at in range(300, 420, 15):
        for name in "bc":
            windows.add(first + at, {"app;parse": 190, "app;send": 190}, instance=name, version="2")
    windows.push(pyroscope)

    with serving(cli, "--server", pyroscope.url) as api:
        diff = api.get("diff", service=service, last_deploy="true", by="cores")
        assert diff["metadata"]["deploy"]["version"] == "2"
        parse, send = diff["changes"][:2]
        assert (parse["name"], parse["within_noise"]) == ("parse", False)
        assert (parse["base_cores"], parse["new_cores"]) == pytest.approx((1 / 3, 2 / 3), rel=0.02)
        assert send["within_noise"]

        for step in "1s", "20s", "1m":
            span = {"from": first, "to": first + 300}
            (series,) = api.get("timeline", service=service, step=step, **span)["series"]
            assert {point["cores"] for point in series["points"]} == {1}
        timeline = api.get("timeline", service=service, group_by="version")
        assert {series["name"] for series in timeline["series"]} == {"1", "2"}
        assert timeline["deploys"] == [diff["metadata"]["deploy"]]

        (row,) = api.get("services", service=service)["services"]
        assert (row["instances"], row["versions"]) == (3, ["1", "2"])
        assert {"name": "instance", "values": list("abc")} in api.get("labels", service=service)[
            "labels"
        ]
        span = {"from": first, "to": first + 600}
        assert api.get("profile", service=service, peak="5%", **span)["metadata"]["cores"] == 3.6667


def test_a_server_that_prunes_by_default_is_asked_for_more(cli, gateway, pyroscope, service):
    """Two services stand for the pruned and the whole answer."""
    whole, pruned = Windows(service), Windows(service + "-pruned")
    whole.add(minutes_ago(1), {f"app;f{i};leaf{i}": 1 for i in range(400)}).push(pyroscope)
    pruned.add(minutes_ago(1), {f"app;f{i};other": 1 for i in range(400)}).push(pyroscope)

    def prune(request):
        if not request.path.endswith("SelectMergeProfile"):
            return gateway.forward(request)
        asked = wire.CLASSES["SelectMergeProfileRequest"].FromString(request.body)
        if not asked.maxNodes:
            asked.labelSelector = asked.labelSelector.replace(service, pruned.service)
        request.body = asked.SerializeToString()
        return gateway.forward(request)

    gateway.rule = prune
    data = cli.data(service, "--server", gateway.url)
    assert (data["top"][0]["name"], data["metadata"]["warnings"]) == ("leaf0", [])
    (warning,) = cli.data(pruned.service, "--server", pyroscope.url)["metadata"]["warnings"]
    assert '"other"' in warning


def test_a_file_saved_from_the_server_keeps_its_sample_count(cli, gateway, pyroscope, service):
    Windows(service).add(minutes_ago(1), {"a": 200, "b": 100}).push(pyroscope)
    assert cli.data(service, "--server", gateway.url)["metadata"]["samples"] == 300
    (merge,) = (each for each in gateway.requests if each.path.endswith("SelectMergeProfile"))
    (cli.directory / "saved.pprof").write_bytes(gateway.forward(merge).body)
    assert cli.data("--file", "saved.pprof")["metadata"]["samples"] == 300
