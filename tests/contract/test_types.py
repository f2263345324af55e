"""Each type from the agent's delivery to the server and to history, and back through queries."""

import json

import pytest

from api import serving
from contract import wire
from contract.client import PUSH
from contract.pusher import profile, typed
from contract.windows import Windows, minutes_ago

pytestmark = pytest.mark.each_storage

MIB = 1 << 20
# By Wick's name: the server's id, the unit, and the load of 600 in each window of 15 s.
TYPES = {
    "offcpu": ("offcpu:offcpu:nanoseconds::", "nanoseconds", 4e-8),
    "wall": ("wall:wall:nanoseconds:cpu:nanoseconds", "nanoseconds", 4e-8),
    "contention": ("mutex:delay:nanoseconds:contentions:count", "nanoseconds", 4e-8),
    "contention-count": ("mutex:contentions:count:contentions:count", "count", 40),
    "threads": ("threads:threads:count:threads:count", "count", 600),
    "memory-growth": ("memory:memory_growth:bytes:space:bytes", "bytes", 40),
    "alloc": ("memory:alloc_space:bytes:space:bytes", "bytes", 40),
    "inuse": ("memory:inuse_space:bytes:space:bytes", "bytes", 600),
}
STACKS = {("app", "main", "grow"): 400, ("app", "main", "keep"): 200}


def test_each_type_arrives_under_grafanas_name_and_reads_back(
    cli, start, pyroscope, service, protocol
):
    pusher, first = start(url=pyroscope.url, protocol=protocol), minutes_ago(3)
    for at in 0, 15:
        profiles = [typed(kind, service, STACKS, instance=service) for kind in TYPES]
        go = {**typed("threads", service + "-go", STACKS), "goroutines": True}
        pusher.submit(profile(service, instance=service), go, *profiles, start=first + at)
    assert pusher.drain()["refused"] == 0

    twice = {stack: 2 * value for stack, value in STACKS.items()}
    goroutines = "goroutine:goroutine:count:goroutine:count"
    assert pyroscope.stacks(service + "-go", kind=goroutines) == twice
    window = ["--from", first, "--to", first + 30]
    for kind, (type_id, unit, load) in TYPES.items():
        assert pyroscope.stacks(service, kind=type_id) == twice
        local = cli.data(service, *window, "--type", kind, "-o", "local.pb.gz")
        remote = cli.data(service, *window, "--type", kind, "--server", pyroscope.url)
        saved = cli.data("--file", "local.pb.gz")
        total = 600 if kind in ("threads", "inuse") else 1200
        for data in local, remote, saved:
            facts = [data["metadata"][key] for key in ("type", "unit", "total", "load")]
            assert facts == [kind, unit, total, load]
            assert data["metadata"]["cores"] is None
            assert data["flamegraph"] == local["flamegraph"]
    for source in [], ["--server", pyroscope.url]:
        (row,) = cli.data(service, *window, *source, command="services")["services"]
        assert row["types"] == ["cpu", *TYPES]
        assert row["total"] == 2 * sum(value for _, value in profile(service)["stacks"])
        data = cli.data(service + "-go", *window, *source, "--type", "threads")
        assert data["metadata"]["total"] == 600


class Both:
    """Stores windows, then asks history and the server, which must agree."""

    def __init__(self, cli, pusher, url, service):
        self.cli, self.pusher, self.url, self.service = cli, pusher, url, service
        self.first = minutes_ago(30)

    def add(self, at, seconds, stacks, kind="threads", **labels):
        stacks = {("app", name): value for name, value in stacks.items()}
        each = typed(kind, self.service, stacks, **labels)
        self.pusher.submit(each, start=self.first + at, seconds=seconds)

    def ask(self, *flags, kind="threads", span=(0, 60), command="get"):
        self.pusher.drain()
        flags = [self.service, "--type", kind, *flags]
        flags += ["--from", self.first + span[0], "--to", self.first + span[1]]
        answers = [
            self.cli.data(*flags, *source, command=command)
            for source in ([], ["--server", self.url])
        ]
        local, remote = (json.dumps(each).replace('"pyroscope"', '"history"') for each in answers)
        assert json.loads(local) == json.loads(remote)
        return answers[1]

    def levels(self, *flags, **options):
        return {r["name"]: r["self"] for r in self.ask(*flags, **options)["top"] if r["self"]}

    def timeline(self, *flags, **options):
        series = self.ask("--timeline", *flags, **options)["series"]
        return {each["name"]: [point["value"] for point in each["points"]] for each in series}


@pytest.fixture
def both(cli, start, pyroscope, service):
    return Both(cli, start(url=pyroscope.url), pyroscope.url, service)


def test_a_level_is_averaged_by_the_length_of_its_windows(both):
    for at, seconds, leaked in (0, 18, 10), (18, 0.5, 50), (18.5, 1.5, 30):
        both.add(at, seconds, {"leak": leaked, "pool": 8, **({"rare": 1} if at == 18 else {})})
    # However much of the range has no snapshots.
    for span in (0, 19), (-600, 600), (-86400, 1200):
        assert both.levels(span=span) == {"leak": 12.5, "pool": 8, "rare": 0.025}
    assert both.timeline("--step=18s") == {None: [18, 43.25]}
    both.ask("-o", "whole.folded")
    assert (both.cli.directory / "whole.folded").read_text() == "app;leak 13\napp;pool 8\n"


def test_levels_add_up_over_instances_whatever_their_intervals(both):
    for at in 0, 15, 30:
        both.add(at, 15, {"a": 100 * MIB}, "inuse", instance="a")
    for at in 7.3, 17.3, 27.3:
        both.add(at, 10, {"b": 50 * MIB}, "inuse", instance="b")
    for span in (0, 20), (0, 35):
        assert both.levels(kind="inuse", span=span) == {"a": 100 * MIB, "b": 50 * MIB}
    timeline = both.timeline("--step=10s", kind="inuse", span=(0, 30))
    assert timeline == {"a": [100 * MIB] * 3, "b": [50 * MIB] * 3}
    (row,) = both.ask(kind="inuse", span=(0, 30), command="services")["services"]
    assert (row["total"], row["instances"], row["cores"]) == (150 * MIB, 2, None)


def test_an_instance_that_replaces_another_does_not_add_to_it(both):
    for at, pod, count in (0, "old", 10), (15, "old", 10), (30, "new", 20), (45, "new", 40):
        both.add(at, 15, {"pool": count}, pod=pod, version=pod)
    for span in (0, 60), (-86400, 900):
        assert both.levels(span=span) == {"pool": 20}
    assert both.timeline("--step=1m", "--group-by=runtime") == {None: [20]}
    assert both.levels("--peak=25%") == {"pool": 40}


def test_a_snapshot_in_several_pieces_counts_once(both):
    many = {f"f{number}": 3 for number in range(16_100)}
    both.add(0.099, 10, many)
    both.add(10.099, 30, {"f0": 100})
    assert both.pusher.drain()["accepted"] == 3
    data = both.ask("--top=1", "--max-nodes=1")
    assert data["metadata"]["total"] == 3 * 16_100 / 4 + 75
    assert (data["top"][0]["name"], data["top"][0]["self"]) == ("f0", 75.75)


def test_a_leak_is_growth_though_shares_stay_and_more_replicas_are_not(both):
    both.add(0, 15, {"cache": 30 * MIB, "pool": 10 * MIB}, "inuse", pod="a")
    for pod in "ab":
        both.add(15, 15, {"cache": 30 * MIB, "pool": 10 * MIB}, "inuse", pod=pod)
        both.add(30, 15, {"cache": 60 * MIB, "pool": 20 * MIB}, "inuse", pod=pod)
    assert both.ask(kind="inuse", span=(15, 30), command="check")["passed"]
    diff = both.ask(kind="inuse", span=(30, 45), command="diff")
    assert (diff["metadata"]["by"], diff["metadata"]["load_unit"]) == ("amount", "bytes")
    change = diff["changes"][0]
    assert (change["name"], change["change"], change["within_noise"]) == ("cache", 75, False)
    assert (change["base_load"], change["new_load"]) == (30 * MIB, 60 * MIB)
    assert change["base_percent"] == change["new_percent"]
    flags = [both.service, "--type=inuse", "--from", both.first + 30, "--to", both.first + 45]
    text = both.cli.run("check", *flags, status=6).stdout
    assert "+30.0 MiB   cache" in text, text
    both.cli.run("check", *flags, "--by=share")


def test_a_service_that_only_waits_is_found_and_says_what_it_has(cli, start, pyroscope, service):
    pusher = start(url=pyroscope.url)
    waits = {("app", "pool", "[idle]"): 12 * 10**9, ("app", "query", "read"): 3 * 10**9}
    pusher.submit(typed("offcpu", service, waits), start=minutes_ago(1))
    pusher.drain()
    for source in [], ["--server", pyroscope.url]:
        with serving(cli, *source) as api:
            (row,) = api.get("services", service=service)["services"]
            assert (row["types"], row["cores"], row["instances"]) == (["offcpu"], 0, 1)
            error = api.get("profile", 404, service=service, type="contention-count")
            assert error["details"] == {"reason": "no_such_type", "types": "offcpu"}
            assert "--type contention;" in error["message"]
            busy = api.get("profile", service=service, type="offcpu", hide_idle="true")
            assert [row["name"] for row in busy["top"]] == ["read", "app", "query"]
            assert api.get("timeline", service=service, type="offcpu")["series"][0]["points"]


def test_another_producers_level_is_averaged_too(cli, pyroscope, service):
    windows, first = Windows(service), minutes_ago(2)
    for at, count in (0, 2), (10, 4), (20, 6):
        for pod in "ab":
            windows.add(first + at, {"keep": count}, TYPES["inuse"][0], 1, pod=pod)
        for name in "mutex", "block":
            windows.add(first + at, {name: 5}, f"{name}:delay:nanoseconds:contentions:count", 1)
    windows.push(pyroscope)
    metadata = cli.data(service, "--server", pyroscope.url, "--type=inuse")["metadata"]
    assert metadata["total"] == 8 and "another profiler" in metadata["warnings"][0]
    (row,) = cli.data(service, "--server", pyroscope.url, "--type=contention")["top"]
    assert (row["name"], row["self"]) == ("mutex", 15)


def test_an_sdks_level_counts_beside_wicks_own(cli, start, pyroscope, service):
    pusher, windows, first = start(url=pyroscope.url), Windows(service), minutes_ago(5)
    kind = "memory:inuse_space:bytes:space:bytes"
    for offset in range(0, 60, 15):
        pusher.submit(typed("inuse", service, {("ours",): 1000}, pod="a"), start=first + offset)
        windows.add(first + offset, {"theirs": 3000}, kind, 1, pod="b", pyroscope_spy="gospy")
    windows.push(pyroscope)
    pusher.drain()
    data = cli.data(service, "--server", pyroscope.url, "--type", "inuse")
    assert {row["name"]: row["self"] for row in data["top"]} == {"theirs": 3000, "ours": 1000}
    assert any("more than one profiler" in each for each in data["metadata"]["warnings"])


def test_the_server_is_told_that_allocations_are_not_running_totals(start, gateway, service):
    pusher = start(url=gateway.url)
    pusher.submit(typed("alloc", service, STACKS))
    pusher.drain()
    (body,) = (each.body for each in gateway.requests if each.path == PUSH)
    (series,) = wire.PushRequest.FromString(body).series
    assert {pair.name: pair.value for pair in series.labels}["__delta__"] == "false"
