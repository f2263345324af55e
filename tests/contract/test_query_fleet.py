"""Many services and long ranges, on each storage and under an operator's own limits."""

import datetime
import os
import random
import time

import pytest

from contract.client import CONFIGURATION, Answer, Pyroscope
from contract.gateway import Gateway
from contract.pusher import PERIOD, profile
from contract.queries import STORAGES
from contract.stand_in import StandIn
from contract.windows import Windows, minutes_ago

HOUR_MS = 3_600_000
SERVER = os.environ.get("WICK_TEST_PYROSCOPE_URL")


@pytest.fixture(params=[None] if SERVER else STORAGES)
def server(request, pyroscope):
    """A stand-in of its own, since a fleet would slow every later test."""
    if SERVER:
        yield pyroscope
        return
    with StandIn() as stand_in:
        stand_in.reader.storage = request.param
        yield Pyroscope(stand_in.url)


@pytest.fixture
def stand_in():
    with StandIn() as started:
        yield started


def total(cli, *arguments, **options):
    return cli.data(*arguments, **options)["metadata"]["total"]


def test_a_fleet_has_the_totals_of_history_over_any_range(cli, start, server, service):
    pusher = start(url=server.url)
    # A host of its own, since the server holds other tests' windows and history does not.
    labels = {"project": service, "instance": service}
    fleet = [
        profile(f"{service}-{n}", {("app", f"f{n}"): (n + 1) * PERIOD}, **labels)
        for n in range(520)
    ]
    pusher.submit(*fleet, start=time.time() - 30)
    pusher.drain()
    for length, command in ("15m", "services"), ("25h", "get"), ("7d", "services"):
        flags = ["--project", service, "--time-range", length]
        ours = cli.data(*flags, command=command)
        theirs = cli.data(*flags, "--server", server.url, command=command)
        assert theirs["metadata"]["total"] == 520 * 521 // 2 * PERIOD
        assert theirs["metadata"]["warnings"] == []
        if "top" in theirs and "service" not in theirs["top"][0]:
            # v1 storage is not asked for each of so many services.
            ours["top"] = [{k: v for k, v in row.items() if k != "service"} for row in ours["top"]]
        for key in "services", "top":
            assert ours.get(key) == theirs.get(key)


def test_v1_storage_lists_a_fleet_in_a_handful_of_requests(cli, stand_in):
    stand_in.reader.storage = "v1"
    for n in range(40):
        Windows(f"service-{n}").add(minutes_ago(1), {"main": 1}).push(Pyroscope(stand_in.url))
    with Gateway(Pyroscope(stand_in.url)) as gateway:
        assert len(cli.data("--server", gateway.url, command="services")["services"]) == 40
        assert len(gateway.requests) <= 5


def test_a_server_that_hides_its_settings_is_asked_for_each_service(cli, server, service):
    Windows(service).add(minutes_ago(1), {"main": 7}, project=service).push(server)
    with Gateway(server) as gateway:
        gateway.rule = lambda r: Answer(404) if r.path == CONFIGURATION else gateway.forward(r)
        flags = ["--server", gateway.url, "--project", service, "--time-range", "2d"]
        assert total(cli, *flags, command="services") == 7 * PERIOD


@pytest.mark.parametrize("seed", range(4))
def test_sums_are_exact_across_the_moment_when_v2_storage_began(cli, stand_in, seed):
    """One service ends before that moment, one begins after it, and one runs through it."""
    chooser, first = random.Random(seed), minutes_ago(50) * 1000
    split = first + chooser.randrange(600_000, 1_800_000)
    stand_in.reader.storage, stand_in.reader.v2_since_ms = "v1-v2-dual", split
    stamps = {
        "old": [split - 1, *chooser.sample(range(first, split - 1), 20)],
        "new": chooser.sample(range(split + 60_000, first + 2_400_000), 20),
        "both": [split, *chooser.sample(range(first, first + 2_400_000), 60)],
    }
    for name, times in stamps.items():
        windows = Windows(name)
        for stamp in times:
            windows.add(stamp / 1000, {"main": 1})
        windows.push(Pyroscope(stand_in.url))

    for end in split + 1, split + chooser.randrange(600_000), first + 2_400_000:
        begin = first + chooser.randrange(500_000)
        flags = ["--server", stand_in.url, "--from", begin, "--to", end]
        counts = {name: sum(begin <= t < end for t in times) for name, times in stamps.items()}
        listed = cli.data(*flags, command="services")["services"]
        assert {row["name"]: row["total"] // PERIOD for row in listed} == {
            name: count for name, count in counts.items() if count
        }
        timeline = cli.data("both", *flags, "--timeline", "--step", "2m")
        step = timeline["step_seconds"] * 1000
        steps = sorted((t - begin) // step for t in stamps["both"] if begin <= t < end)
        values = [point["value"] // PERIOD for point in timeline["series"][0]["points"]]
        assert values == [steps.count(index) for index in sorted(set(steps))]


@pytest.mark.parametrize("offset, count", [(0, 11), (1, 10)])
def test_a_range_may_start_where_v2_storage_does(cli, stand_in, offset, count):
    stand_in.reader.storage, first = "v1-v2-dual", minutes_ago(5)
    Windows("api").add(first, {"main": 1}).add(first + 9, {"main": 10}).push(
        Pyroscope(stand_in.url)
    )
    flags = ["--server", stand_in.url, "--from", first * 1000 + offset]
    for command in "get", "services":
        assert total(cli, *flags, command=command) == count * PERIOD


@pytest.mark.parametrize("storage", STORAGES)
def test_a_shorter_lookback_is_named_and_costs_nothing_within_it(cli, stand_in, storage):
    stand_in.reader.storage, stand_in.reader.lookback_ms = storage, HOUR_MS // 2
    windows = Windows("api")
    for minutes, count in (45, 100), (25, 10), (0, 1):
        windows.add(minutes_ago(minutes), {"main": count})
    windows.push(Pyroscope(stand_in.url))
    flags = ["api", "--server", stand_in.url]
    for command, more in ("get", []), ("get", ["--timeline"]), ("services", []):
        metadata = cli.data(*flags, *more, "--time-range", "1h", command=command)["metadata"]
        assert metadata["total"] == 11 * PERIOD
        (warning,) = metadata["warnings"]
        assert "max_query_lookback is 30m" in warning
    assert cli.data(*flags, "--time-range", "28m")["metadata"]["warnings"] == []

    error = cli.error(*flags, "--from", "now-50m", "--to", "now-40m", status=4)
    assert "max_query_lookback" in error["message"]
    earliest = datetime.datetime.fromisoformat(error["details"]["earliest"]).timestamp()
    assert error["details"]["max_window_seconds"] == 1800 and earliest > minutes_ago(32)


def test_a_shorter_limit_on_a_range_is_met_by_asking_for_less(cli, stand_in):
    stand_in.reader.longest_ms = HOUR_MS // 6
    windows = Windows("api")
    for minutes in range(55):
        windows.add(minutes_ago(minutes), {"main": 1})
    windows.push(Pyroscope(stand_in.url))
    flags = ["api", "--server", stand_in.url, "--time-range", "3h"]
    for command, more in ("get", []), ("get", ["--timeline"]), ("services", []):
        assert total(cli, *flags, *more, command=command) == 55 * PERIOD


def test_a_service_with_an_sdk_as_well_is_pointed_out(cli, start, pyroscope, service):
    pusher, moment = start(url=pyroscope.url), minutes_ago(2)
    pusher.submit(profile(service), start=moment)
    pusher.drain()
    flags = [service, "--server", pyroscope.url]
    assert cli.data(*flags)["metadata"]["warnings"] == []
    Windows(service).add(moment + 5, {"main": 3}, pyroscope_spy="gospy").push(pyroscope)
    for command, more in ("get", []), ("get", ["--timeline"]), ("services", []):
        (warning,) = cli.data(*flags, *more, command=command)["metadata"]["warnings"]
        assert "Wick and an SDK (gospy)" in warning and "--label pyroscope_spy=wick" in warning
    for producer, count in ("wick", 1), ("gospy", 3):
        metadata = cli.data(*flags, "--label", f"pyroscope_spy={producer}")["metadata"]
        assert (metadata["total"], metadata["warnings"]) == (count * PERIOD, [])


def test_a_profiler_that_wick_replaced_is_no_second_producer(cli, start, pyroscope, service):
    pusher, moment = start(url=pyroscope.url), minutes_ago(5)
    Windows(service).add(moment - 60, {"main": 1}).push(pyroscope)
    for offset in 0, 60:
        pusher.submit(profile(service), start=moment + offset)
    pusher.drain()
    flags = [service, "--server", pyroscope.url]
    assert cli.data(*flags)["metadata"]["warnings"] == []
    Windows(service).add(moment + 60, {"main": 1}).push(pyroscope)
    (warning,) = cli.data(*flags)["metadata"]["warnings"]
    assert "more than one profiler" in warning


@pytest.mark.parametrize("others", [0, 20])
def test_a_range_that_ends_now_lacks_no_window(cli, start, stand_in, others):
    """One core, in windows of which the newest has been open for 12 s."""
    pusher, now = start(url=stand_in.url), time.time()
    for age in range(27, 200, 15):
        busy = profile("api", {("main",): 15 * 19 * PERIOD})
        pusher.submit(busy, *(profile(f"other-{n}") for n in range(others)), start=now - age)
    pusher.drain()
    for source in [], ["--server", stand_in.url]:
        flags = ["api", *source, "--time-range", "1m"]
        assert cli.data(*flags)["metadata"]["cores"] == 1
        assert cli.data(*flags[1:], command="services")["services"][0]["cores"] == 1
        sides = cli.data(*flags, command="diff")["metadata"]
        assert sides["base"]["to"] == sides["new"]["from"]
        assert sides["base"]["total"] == sides["new"]["total"]


def test_the_time_between_a_jobs_runs_is_no_part_of_its_load(cli, pyroscope, service):
    """Each run takes one core for a minute: once before, and twice after."""
    windows, middle = Windows(service), minutes_ago(25)
    for run in middle - 600, middle + 60, middle + 900:
        for offset in range(0, 60, 15):
            windows.add(run + offset, {"main": 15 * 19})
    windows.push(pyroscope)
    flags = [service, "--server", pyroscope.url, "--from", middle, "--time-range", "20m"]
    (change,) = cli.data(*flags, "--by", "cores", command="diff")["changes"]
    assert (change["base_cores"], change["new_cores"]) == pytest.approx((1, 1), rel=0.01)
