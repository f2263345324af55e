"""Servers that turn some data away: every window that could arrive does, once."""

import collections
import itertools
import time

import pytest

from contract import wire
from contract.client import Answer, Pyroscope
from contract.gateway import Gateway, is_query
from contract.pusher import PERIOD, each_once, eventually, numbered, profile
from contract.stand_in import json_answer


def arrivals(server):
    """How often each window of each service is there. Windows are 15 s apart."""
    return collections.Counter(
        (u.labels["service_name"], u.time_ns // 10**9) for u in server.stored()
    )


def once(services, times):
    return dict.fromkeys(itertools.product(services, times), 1)


def times_before_now(count):
    return [int(time.time()) - 15 * (count - number) for number in range(count)]


def wide(service, stacks=130):
    return profile(service, {("app", f"{i}".ljust(1000, "x")): PERIOD for i in range(stacks)})


@pytest.fixture
def front(own_server):
    with Gateway(Pyroscope(own_server.url)) as started:
        yield started


@pytest.mark.parametrize("can_be_asked", [True, False])
def test_the_series_limit_holds_back_only_its_own_series(
    start, front, own_server, protocol, can_be_asked
):
    own_server.limits.series = 20
    names, times = [f"s{i}" for i in range(30)], times_before_now(10)
    front.rule = lambda request: Answer(404)
    pusher = start(url=front.url, protocol=protocol, probe_ms=600_000)
    pusher.submit(*map(profile, names), start=times[0], copies=10)
    front.rule = lambda r: Answer(403) if is_query(r) and not can_be_asked else front.forward(r)
    stats = pusher.drain()
    admitted = {name for name, _ in arrivals(own_server)}
    assert len(admitted) == 20 and arrivals(own_server) == once(admitted, times)
    assert (stats["parked"], stats["refused"], stats["outage"]) == (10, 0, False)
    assert pusher.log.count("max_global_series_per_tenant") == 1

    before = len(front.pushes())
    pusher.submit(*map(profile, set(names) - admitted), start=times[-1] + 15)
    assert pusher.drain()["parked"] == 11 and len(front.pushes()) == before

    pusher.reload(probe_ms=100)
    eventually(lambda: len(front.pushes()) > before + 20)
    own_server.limits.series = None
    eventually(lambda: pusher.stats()["parked"] + pusher.stats()["pending"] == 0)
    pusher.drain()
    assert arrivals(own_server) == once(names, times) | once(
        set(names) - admitted, [times[-1] + 15]
    )


def test_a_server_that_forgets_its_series_fails_a_shared_request_in_part(start, own_server):
    names, times = [f"s{i}" for i in range(6)], times_before_now(3)
    pusher = start(url=own_server.url, probe_ms=600_000)
    pusher.submit(*map(profile, names), start=times[0])
    pusher.drain()
    own_server.forget_series()
    own_server.limits.series = 4
    pusher.submit(*map(profile, names), start=times[1], copies=2)
    assert pusher.drain()["parked"] == 2
    assert arrivals(own_server) == once(names, times[:1]) | once(names[:4], times[1:])


def test_a_request_over_the_burst_size_is_split(start, own_server, protocol):
    own_server.limits.burst_bytes = 100_000
    quiet, times = [f"s{i}" for i in range(5)], times_before_now(4)
    pusher = start(url=own_server.url, protocol=protocol)
    for then in times:
        pusher.submit(wide("busy"), *map(profile, quiet), start=then)
        stats = pusher.drain()
    totals = collections.Counter()
    for upload in own_server.stored():
        totals[upload.labels["service_name"], upload.time_ns // 10**9] += (
            sum(v for _, v in upload.samples) // PERIOD
        )
    assert totals == once(quiet, times) | dict.fromkeys(once(["busy"], times), 130)
    assert (stats["parked"], stats["refused"]) == (0, 0)
    assert pusher.log.count("ingestion_burst_size_mb") == 1 and "cannot push" not in pusher.log


def test_a_stack_over_the_burst_size_holds_back_only_its_own_series(start, own_server):
    own_server.limits.burst_bytes = 20_000
    times = times_before_now(3)
    pusher = start(url=own_server.url, probe_ms=200)
    pusher.submit(
        profile("huge", {("x" * 30_000,): PERIOD}), profile("plain"), start=times[0], copies=3
    )
    eventually(lambda: pusher.stats()["parked"] == 3)
    assert arrivals(own_server) == once(["plain"], times) and "cannot push" not in pusher.log
    own_server.limits.burst_bytes = 100_000
    eventually(lambda: len(own_server.stored()) == 6)
    assert arrivals(own_server) == once(["plain", "huge"], times)


@pytest.mark.parametrize("message", ["push rate limit (4.0 MiB) exceeded", "slow down"])
def test_throttling_never_counts_toward_giving_up(start, front, own_server, message):
    throttled = json_answer(429, {"code": "resource_exhausted", "message": message})
    front.rule = lambda r: throttled if b"unlucky" in r.body else front.forward(r)
    pusher = start(url=front.url, probe_ms=20)
    pusher.submit(profile("unlucky"), profile("lucky"))

    def tried_often():
        accepted = pusher.stats()["accepted"]
        pusher.submit(profile("lucky"))
        eventually(lambda: pusher.stats()["accepted"] > accepted)
        return sum(b"unlucky" in request.body for request in front.pushes()) >= 20

    eventually(tried_often)
    front.rule = front.forward
    eventually(lambda: any(name == "unlucky" for name, _ in arrivals(own_server)))
    assert pusher.drain()["refused"] == 0


@pytest.mark.parametrize(
    "message, passes",
    [
        ("failed to push: resource_exhausted: push rate limit (4.0 MiB) exceeded", True),
        ("failed to push: unavailable: no healthy segment writer", True),
        ("failed to push: invalid_argument: invalid labels", False),
    ],
)
def test_a_422_is_retried_unless_it_is_about_the_data(
    start, gateway, pyroscope, service, message, passes
):
    answers = [json_answer(422, {"code": "unknown", "message": message})] * 2
    gateway.rule = lambda r: answers.pop() if answers and not is_query(r) else gateway.forward(r)
    pusher = start(url=gateway.url, protocol="ingest")
    pusher.submit(numbered(service, 0))
    assert pusher.drain()["refused"] == (0 if passes else 1)
    assert pyroscope.stacks(service) == each_once([0] if passes else [])


def test_after_two_hours_the_last_goes_first_and_the_first_is_parked(start, front, own_server):
    # A window a minute, none near the edge of the hour.
    names = [f"s{i}" for i in range(20)]
    times = [
        int(time.time()) - 60 * minutes for minutes in [*range(120, 62, -1), *range(55, 0, -1)]
    ]
    old, recent = times[:58], times[58:]
    front.rule = lambda request: Answer(404)
    pusher = start(url=front.url)
    for part in old, recent:
        pusher.submit(*map(profile, names), start=part[0], seconds=60, copies=len(part))
    pusher.kill()

    front.rule = front.forward
    pusher = start(url=front.url, probe_ms=600_000)
    stats = pusher.drain()
    assert arrivals(own_server) == once(names, recent)
    assert (stats["parked"], stats["refused"]) == (len(old), 0)
    assert own_server.stored()[0].time_ns // 10**9 == recent[-1]
    assert own_server.stored()[20].time_ns // 10**9 in recent[:8]
    assert (
        len(front.forwarded) < 20 + len(recent) + 20
    ), "series share requests, and one refusal parks all"
    pusher.kill()

    pusher = start(url=front.url, probe_ms=100)
    assert pusher.drain()["parked"] == len(old)
    own_server.limits.oldest_seconds = time.time() - old[-20] + 55
    eventually(lambda: pusher.stats()["parked"] == len(old) - 20)
    pusher.drain()
    assert arrivals(own_server) == once(names, old[-20:] + recent)
    own_server.limits.oldest_seconds = 86400
    eventually(lambda: pusher.stats()["parked"] == 0)
    pusher.drain()
    assert arrivals(own_server) == once(names, times)


def test_a_shorter_limit_on_age_is_learnt_from_one_refusal(start, front, own_server):
    own_server.limits.oldest_seconds = 600
    now = int(time.time())
    front.rule = lambda request: Answer(404)
    pusher = start(url=front.url, probe_ms=600_000)
    pusher.submit(profile("a"), start=now - 3000, copies=100)
    pusher.submit(profile("a"), start=now - 60, copies=3)
    front.rule = front.forward
    assert pusher.drain()["parked"] == 100
    assert arrivals(own_server) == once(["a"], [now - 60, now - 45, now - 30])
    assert len(front.forwarded) == 4


def test_series_share_a_request_once_the_server_has_shown_what_it_holds(
    start, gateway, pyroscope, service
):
    pusher = start(url=gateway.url)
    times = times_before_now(3)
    for number, then in enumerate(times):
        pusher.submit(*(numbered(service, number, pod=str(i)) for i in range(40)), start=then)
        pusher.drain()
    sizes = [len(wire.PushRequest.FromString(request.body).series) for request in gateway.pushes()]
    assert sizes == [1] * 40 + [40, 40] and len(gateway.requests) == len(sizes) + 1
    assert pyroscope.stacks(service) == each_once(range(3), series=40)
