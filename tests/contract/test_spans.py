"""Samples' labels on the server: names make series, ids never do, and no sample is lost to them."""

import json
import random

import pytest

from contract.pusher import PERIOD, eventually, profile, typed
from contract.windows import minutes_ago

COSTS = {"GET /cart": "total_cart", "GET /search": "rank_results", "GET /items/{id}": "describe"}
SLOW = "00f067aa0ba902b7"


def requests(service, count, seed, **labels):
    """A profile with one sample in each of so many spans."""
    chance, stacks = random.Random(seed), []
    for number in range(count):
        endpoint, function = list(COSTS.items())[number % len(COSTS)]
        ids = {"span_id": chance.randbytes(8).hex(), "trace_id": chance.randbytes(16).hex()}
        own = {"endpoint": endpoint, "span_name": endpoint, "thread": "worker-*", "tier": "gold"}
        stacks.append([("app", "main", function), PERIOD, {**own, **ids}])
    return {**profile(service, **labels), "stacks": stacks}


def keys_of(series):
    return {key for each in series for key in each}


@pytest.mark.each_storage
def test_ten_thousand_spans_a_minute(cli, start, pyroscope, service):
    pusher, first = start(url=pyroscope.url), minutes_ago(6)
    for number in range(4):
        window = requests(service, 2502, number)
        slow = {"endpoint": "GET /cart", "span_name": "GET /cart", "span_id": SLOW}
        window["stacks"].append([("app", "main", "compact"), 3 * PERIOD * (number in (1, 2)), slow])
        window["stacks"].append([("app", "collect"), PERIOD])
        pusher.submit(window, start=first + 15 * number)
    pusher.drain()
    total = (4 * 2503 + 6) * PERIOD
    eventually(lambda: sum(pyroscope.stacks(service).values()) == total)
    series = pyroscope.series(service)
    assert len(series) == len(COSTS) + 1
    assert not keys_of(series) & {"span_id", "trace_id", "root_span_id", "thread", "tier"}

    for source in (["--server", pyroscope.url], ["--state-dir", pusher.options["state_dir"]]):
        assert cli.data(service, *source)["metadata"]["total"] == total
        request = cli.data(service, *source, "--span", SLOW.upper())
        assert request["metadata"]["total"] == 6 * PERIOD and request["top"][0]["name"] == "compact"
        groups = cli.data(service, *source, "--group-by", "endpoint")["groups"]
        counts = {each["value"]: each["total"] / PERIOD for each in groups}
        assert counts == {**dict.fromkeys(COSTS, 3336), "GET /cart": 3342, None: 4}
        search = cli.data(service, *source, "--label", "endpoint=GET /search")
        assert search["metadata"]["total"] == 3336 * PERIOD
        missing = cli.error(service, *source, "--span", "1" * 16, status=3)
        assert missing["code"] == "PROFILING_NO_DATA"
    for flags in (["--trace", "1" * 32], ["--exact"], ["--moments"]):
        assert (
            "history" in cli.error(service, "--server", pyroscope.url, *flags, status=2)["message"]
        )


def test_other_keys_go_only_if_they_are_listed(start, pyroscope, service):
    pusher = start(url=pyroscope.url, push_label=["tier"])
    pusher.submit(requests(service, 30, 1))
    pusher.drain()
    eventually(lambda: pyroscope.series(service))
    assert keys_of(pyroscope.series(service)) & {"tier", "thread"} == {"tier"}


def test_a_release_that_would_make_series_of_ids_gets_none(start, own_server, service):
    own_server.release = (1, 1)
    pusher = start(url=own_server.url)
    pusher.submit(requests(service, 300, 1))
    pusher.drain()
    assert len(own_server.stored()) == len(COSTS)


def test_labels_give_way_to_the_series_limit(start, own_server, service):
    own_server.reader.storage, own_server.limits.series = "v1", 3
    pusher, first = start(url=own_server.url), minutes_ago(5)
    pusher.submit(profile(service), start=first)
    for number in (1, 2, 3):
        pusher.submit(requests(service, 300, number), start=first + 15 * number)
    assert pusher.drain()["parked"] == 0
    assert sum(v for each in own_server.stored() for _, v in each.samples) == 901 * PERIOD
    assert pusher.log.count("without endpoint") == 1


@pytest.mark.each_storage
def test_a_deploys_verdict_names_the_endpoint(cli, start, pyroscope, service):
    pusher, first = start(url=pyroscope.url), minutes_ago(10)
    for number in range(24):
        window = requests(service, 150, number, instance="a", version="12"[number >= 12])
        if number >= 12:
            window["stacks"].append(
                [("app", "main", "rank_results"), 100 * PERIOD, {"endpoint": "GET /search"}]
            )
        pusher.submit(window, start=first + 15 * number)
    crash = [("app", "main", "parse"), 1, {"signal": "SIGSEGV", "endpoint": "GET /cart"}]
    pusher.submit(
        {**typed("crashes", service, {}, instance="a", version="2"), "stacks": [crash]},
        start=first + 360,
    )
    pusher.drain()
    for source in (["--server", pyroscope.url], ["--state-dir", pusher.options["state_dir"]]):
        diff = cli.data(service, *source, "--last-deploy", "--group-by", "endpoint", command="diff")
        assert [each["value"] for each in diff["verdict"]["endpoints"]] == ["GET /search"]
        assert "GET /search" in diff["verdict"]["headline"]
        assert diff["groups"][0]["value"] == "GET /search" and len(diff["groups"]) == len(COSTS)
        events = cli.data(service, *source, command="events")["events"]
        deploy, crashed = [each for each in events if each["kind"] != "not_collected"]
        assert (deploy["kind"], deploy["version"], crashed["signal"]) == ("deploy", "2", "SIGSEGV")
        assert "parse" in json.dumps(crashed["stack"]) and crashed["endpoint"] == "GET /cart"
