"""The real agent against a server that fails. tests/bench/outage.py is the long version."""

import itertools

import pytest

from contract import wire
from contract.client import Answer, Pyroscope
from contract.gateway import Gateway, Identity, is_query
from contract.stand_in import json_answer
from e2e.agents import findings
from e2e.outages import Door, assert_each_window_arrived_once, finish, ride_out


@pytest.fixture
def door(server):
    with Door(Pyroscope(server.url)) as started:
        yield started


def test_an_outage_with_two_kills(agent, door, server):
    _, reopened = ride_out(agent, door, seconds=2)
    assert assert_each_window_arrived_once(agent, server) >= 6
    assert agent.log.count("cannot push") == 3
    late = [each.time_ns for each in server.stored() if each.arrived > reopened]
    assert late[0] > min(late), "fresh data goes first"
    # A window that was in flight when the port closed waits until the server can be asked.
    queries = (request.body for request in door.forwarded if is_query(request))
    asked = {wire.CLASSES["SelectSeriesRequest"].FromString(body).start + 1000 for body in queries}
    backlog = [each for each in late if each < late[0] and each // 10**6 not in asked]
    assert len(backlog) > 1 and backlog == sorted(backlog)


@pytest.mark.parametrize("fault", ["429", "500", "hang", "reset"])
def test_a_failing_server_loses_nothing(agent, door, server, fault):
    special = {"hang": door.hang, "reset": lambda request: None}
    door.rule = special.get(fault, lambda request: Answer(int(fault)))
    agent.configure(server=door.url, server_timeout="300ms" if fault == "hang" else None)
    with agent.running():
        agent.reaches("unhealthy")
        if fault == "hang":
            # A late answer would mean a second copy, so the agent is made patient again.
            assert agent.reload(server_timeout=None)
        door.rule = door.forward
        door.closing.set()
        agent.reaches("healthy")
        finish(agent)
    assert_each_window_arrived_once(agent, server)


def test_a_bad_certificate_gets_nothing_until_it_is_trusted(agent, server, tmp_path):
    identity = Identity(tmp_path, "own", "IP:127.0.0.1")
    with Gateway(Pyroscope(server.url), identity.server_context()) as gateway:
        agent.configure(server=gateway.url)
        with agent.running():
            assert "certificate" in agent.reaches("unhealthy")["summary"]
            assert not gateway.requests
            assert agent.reload(ca_file=identity.cert)
            agent.reaches("healthy")
            finish(agent)
    assert_each_window_arrived_once(agent, server)


def test_retry_after_holds_back_fresh_windows_too(agent, door):
    answers = [Answer(429, b"", {"Retry-After": "1"})]
    door.rule = lambda request: answers.pop() if answers else door.forward(request)
    agent.configure(server=door.url)
    with agent.running():
        agent.wait_for(lambda: len(door.requests) > 1, "the retry")
    assert door.requests[1].arrived - door.requests[0].arrived >= 1


def test_a_refused_window_is_counted_kept_and_not_sent_again(agent, door, server):
    refusal = json_answer(400, {"code": "invalid_argument", "message": "invalid labels"})
    seen = itertools.count()
    door.rule = lambda request: refusal if next(seen) == 0 else door.forward(request)
    agent.configure(server=door.url)
    with agent.running():
        status = agent.reaches("healthy")
        assert status["counters"]["refused_requests"] == 1
        assert "invalid labels" in findings(status)["server"]["message"]
        finish(agent)
    server.answer(door.requests[0])
    assert_each_window_arrived_once(agent, server)


def test_a_request_whose_answer_was_lost_is_not_sent_again(agent, door, server):
    door.rule = lambda request: door.forward(request) and door.hang(request)
    agent.configure(server=door.url)
    with agent.running():
        agent.wait_for(lambda: door.forwarded, "a push")
    door.rule = door.forward
    with agent.running():
        finish(agent)
    assert_each_window_arrived_once(agent, server)


def test_status_explains_the_series_limit(agent, server):
    server.limits.series = 1
    agent.configure(server=server.url, label=["zone=a"])
    with agent.running():
        agent.reaches("healthy")
        assert agent.reload(label=["zone=b"])
        status = agent.status_when(lambda s: "series_limit" in findings(s), "the finding")
        assert "max_global_series_per_tenant" in findings(status)["series_limit"]["message"]
        assert status["counters"]["parked_windows"] > 0
        assert "Bring the server back" not in str(status) and "cannot push" not in agent.log
        server.limits.series = None
        assert agent.reload()
        agent.status_when(lambda s: s["counters"]["parked_windows"] == 0, "the parked windows")
        finish(agent)
    assert_each_window_arrived_once(agent, server)
