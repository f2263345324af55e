"""A push that may have been stored is not counted twice, and not lost."""

import itertools
import random
import socket
import time

import pytest

from contract import wire
from contract.client import Answer, Pyroscope
from contract.gateway import Gateway, is_query
from contract.pusher import PERIOD, each_once, eventually, numbered, profile, typed
from contract.stand_in import json_answer


def spoil_one_push(gateway, spoilt, queries=None):
    seen = itertools.count()

    def rule(request):
        if is_query(request):
            return (queries or gateway.forward)(request)
        return spoilt(request) if next(seen) == 0 else gateway.forward(request)

    gateway.rule = rule


def stored_then(gateway, answer):
    return lambda request: gateway.forward(request) and answer(request)


def deliver(pusher, *profiles, ago):
    pusher.submit(*profiles, start=time.time() - ago)
    return pusher.drain()


@pytest.mark.parametrize("fault", ["500", "504", "reset", "hang"])
@pytest.mark.parametrize("is_stored", [True, False])
def test_an_answer_that_is_lost(start, gateway, pyroscope, service, protocol, fault, is_stored):
    special = {"hang": gateway.hang, "reset": lambda request: None}
    answer = special.get(fault, lambda request: Answer(int(fault)))
    pusher = start(
        url=gateway.url, protocol=protocol, timeout_ms=2500 if fault == "hang" else 30_000
    )
    # This leaves a connection open, on which libcurl would repeat a request by itself.
    deliver(pusher, numbered(service, 0, odd="a,b}"), ago=30)
    spoil_one_push(gateway, stored_then(gateway, answer) if is_stored else answer)
    deliver(pusher, numbered(service, 1, odd="a,b}"), ago=15)
    assert pyroscope.stacks(service) == each_once(range(2))
    assert len(gateway.pushes()) == (2 if is_stored else 3)


def test_a_lookup_that_starts_just_where_dual_storage_splits(start, gateway, pyroscope, service):
    starts = []

    def refuse_first_start(request):
        starts.append(wire.CLASSES["SelectSeriesRequest"].FromString(request.body).start)
        if starts[-1] != starts[0]:
            return gateway.forward(request)
        message = "query start time is after end time"
        return json_answer(400, {"code": "invalid_argument", "message": message})

    spoil_one_push(gateway, stored_then(gateway, lambda request: Answer(504)), refuse_first_start)
    deliver(start(url=gateway.url), numbered(service, 0), ago=15)
    assert starts[0] - 1 in starts
    assert len(gateway.pushes()) == 1 and pyroscope.stacks(service) == each_once([0])


def test_a_request_that_is_stored_in_part(start, gateway, pyroscope, service):
    def store_every_other(request):
        whole = wire.PushRequest.FromString(request.body)
        assert len(whole.series) == 6
        request.body = wire.PushRequest(series=whole.series[::2]).SerializeToString()
        return gateway.forward(request) and Answer(503)

    def window(number):
        # The second matches the selector of the first, and the last differs only in its type.
        labels = [{"pod": "a"}, {}, {"pod": "b"}, {"pod": "b", "zone": "c"}, {"pod": "d"}]
        waits = typed("offcpu", service, {("wait",): 5}, pod="d")
        return [*(numbered(service, number, **each) for each in labels), waits]

    pusher = start(url=gateway.url)
    deliver(pusher, *window(0), ago=30)
    spoil_one_push(gateway, store_every_other)
    deliver(pusher, *window(1), ago=15)
    assert pyroscope.stacks(service) == each_once(range(2), series=5)
    assert pyroscope.stacks(service, kind="offcpu:offcpu:nanoseconds::") == {("wait",): 10}


def test_a_kill_with_a_piece_in_flight(start, gateway, pyroscope, service):
    stacks = {("app", f"{i}".ljust(5000, "x")): PERIOD * (1 + i % 3) for i in range(300)}
    spoil_one_push(gateway, stored_then(gateway, gateway.hang))
    pusher = start(url=gateway.url, protocol="ingest")
    pusher.submit(profile(service, stacks))
    eventually(lambda: pyroscope.stacks(service))
    pusher.kill()
    # The other protocol would have cut that piece elsewhere.
    start(url=gateway.url, protocol="push").drain()
    assert pyroscope.stacks(service) == stacks


def test_a_server_that_hides_its_first_push_is_not_believed(start, gateway, pyroscope, service):
    hidden = Answer(200, b"", {"Content-Type": "application/proto"})
    answers = {"query": lambda request: hidden}
    spoil_one_push(
        gateway, stored_then(gateway, lambda request: Answer(502)), lambda r: answers["query"](r)
    )
    pusher = start(url=gateway.url, hidden_ms=2000, settle_ms=300, patience_ms=600_000)
    pusher.submit(numbered(service, 0), start=time.time() - 30)
    pusher.await_failures()
    pusher.submit(numbered(service, 1), start=time.time() - 15)
    # For longer than a push is usually hidden.
    eventually(lambda: sum(map(is_query, gateway.requests)) >= 8)
    answers["query"] = gateway.forward
    pusher.drain()
    assert pyroscope.stacks(service) == each_once(range(2))


def test_queries_that_come_back_after_pushes_are_waited_for(start, gateway, pyroscope, service):
    answers = [Answer(503)] * 3
    spoil_one_push(
        gateway,
        stored_then(gateway, lambda request: None),
        lambda request: answers.pop() if answers else gateway.forward(request),
    )
    deliver(start(url=gateway.url, patience_ms=600_000), numbered(service, 0), ago=15)
    assert not answers and pyroscope.stacks(service) == each_once([0])


@pytest.mark.parametrize(
    "answer",
    [Answer(403), Answer(404), Answer(502), Answer(200), Answer(200, b"OK"), None],
    ids=["write-only", "no route", "no querier", "empty", "not protobuf", "reset"],
)
def test_nothing_is_lost_where_the_server_cannot_be_asked(
    start, gateway, pyroscope, service, answer
):
    spoil_one_push(gateway, lambda request: Answer(503), lambda request: answer)
    pusher = start(url=gateway.url)
    for number in range(3):
        deliver(pusher, *(numbered(service, number, pod=pod) for pod in "ab"), ago=60 - 15 * number)
    assert pyroscope.stacks(service) == each_once(range(3), series=2)
    assert len(gateway.pushes()) == 7, "no request is shared, as it could fail in part"


def test_a_push_that_never_left_needs_no_question(start, gateway, service):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        pusher = start(url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        pusher.submit(profile(service))
        pusher.await_failures(2)
        pusher.reload(url=gateway.url)
        pusher.drain()
    assert gateway.requests == gateway.pushes() and len(gateway.requests) == 1


@pytest.mark.parametrize("seed", range(2))
def test_random_faults_and_kills_in_a_backlog(start, own_server, seed):
    pick, names = random.Random(seed), [f"s{i}" for i in range(20)]
    throttled = json_answer(429, {"code": "resource_exhausted", "message": "push rate limit"})

    def unreliable(request):
        if is_query(request) or pick.random() < 0.9:
            return front.forward(request)
        some = [s for s in wire.PushRequest.FromString(request.body).series if pick.random() < 0.5]
        if some:
            request.body = wire.PushRequest(series=some).SerializeToString()
            front.forward(request)
        # Pyroscope never throttles a lone profile that it stores.
        return pick.choice([None, Answer(504)] + ([] if len(some) == 1 else [throttled]))

    with Gateway(Pyroscope(own_server.url)) as front:
        front.rule = lambda request: Answer(404)
        options = {"url": front.url, "settle_ms": 1000, "hidden_ms": 1500, "patience_ms": 600_000}
        pusher = start(**options)
        pusher.submit(*map(profile, names), start=time.time() - 600, copies=20)
        front.rule = unreliable
        for share in 100, 250:
            eventually(lambda: len(own_server.stored()) >= share)
            pusher.kill()
            pusher = start(**options)
        assert pusher.drain()["refused"] == 0
    stored = [(each.labels["service_name"], each.time_ns) for each in own_server.stored()]
    assert len(stored) == len(set(stored)) == 400
