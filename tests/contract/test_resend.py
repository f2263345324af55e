"""`wick resend`, beside the agent's delivery and without it."""

import json
import os
import time

import pytest

from contract.client import Answer, Pyroscope
from contract.gateway import Gateway, is_query
from contract.pusher import PERIOD, each_once, eventually, numbered, profile, typed


@pytest.fixture
def resend(cli):
    def run(server, *arguments, **options):
        given = ["--server", server.url, "--time-range=3h", *arguments]
        data = cli.data(*given, command="resend", **options)
        return data["sent"], data["skipped"], data["refused"]

    return run


def fill(pusher, service, numbers, series=2, ago=900):
    for number in numbers:
        profiles = [numbered(service, number, pod=str(i)) for i in range(series)]
        pusher.submit(*profiles, start=time.time() - ago + 15 * number)


def test_only_what_the_server_lacks_is_sent(start, cli, resend, pyroscope, service, protocol):
    pusher = start()
    fill(pusher, service, range(3))
    pusher.reload(url=pyroscope.url, protocol=protocol)
    fill(pusher, service, range(3, 5))
    pusher.drain()
    assert resend(pyroscope) == (6, 4, 0)
    pusher.kill()
    text = cli.run("resend", "--server", pyroscope.url, "--time-range=1h").stdout
    assert "windows: 5" in text and "0 sent · 10 skipped" in text
    assert pyroscope.stacks(service) == each_once(range(5), series=2)


def test_a_part_of_a_block_is_sent(start, cli, own_server, service):
    first = int(time.time()) - 1800
    pusher = start()
    for number in range(61):
        pusher.submit(numbered(service, number), start=first + 15 * number)
    eventually(lambda: len(list(cli.state.glob("history/*.window"))) == 1)
    pusher.kill()
    chosen = ["--from", first + 15 * 57, "--to", first + 15 * 61]
    assert cli.data("--server", own_server.url, *chosen, command="resend")["sent"] == 4
    assert Pyroscope(own_server.url).stacks(service) == each_once(range(57, 61))


def test_a_service_and_a_range_are_chosen(start, cli, pyroscope, service):
    first = int(time.time()) - 600
    pusher = start()
    for number in range(4):
        profiles = [numbered(service, number), numbered(service + "-other", number)]
        pusher.submit(*profiles, start=first + 15 * number)
    config = cli.file("wick.toml", f'[agent]\nserver = "{pyroscope.url}"\n')
    arguments = ["--config", config, "--from", first + 15, "--to", first + 45]
    data = cli.data(service, *arguments, command="resend")
    assert (data["windows"], data["sent"], data["server"]) == (2, 2, pyroscope.url)
    assert pyroscope.stacks(service) == each_once([1, 2])
    assert pyroscope.stacks(service + "-other") == {}
    assert service in cli.error(service + "x", *arguments, command="resend", status=3)["message"]


def test_pieces_and_levels_are_recognised(start, resend, pyroscope, service):
    stacks = {("app", f"{i}".ljust(5000, "x")): PERIOD for i in range(300)}
    pusher = start(url=pyroscope.url)
    pusher.submit(profile(service, stacks), typed("threads", service, {("pool",): 7}))
    assert pusher.drain()["accepted"] == 3
    assert resend(pyroscope) == (0, 2, 0)


@pytest.mark.parametrize("agent_runs", [True, False])
def test_parked_windows_are_not_sent_again_by_the_agent(start, cli, resend, own_server, agent_runs):
    pusher = start(url=own_server.url, probe_ms=600_000)
    fill(pusher, "a", range(3), ago=7200)
    fill(pusher, "a", [3])
    assert pusher.drain()["parked"] == 3
    if not agent_runs:
        pusher.kill()
    refused = cli.run("resend", "--server", own_server.url, "--time-range=3h", status=1).stdout
    assert "0 sent · 2 skipped, as the server has them · 6 refused" in refused
    assert "reject_older_than" in refused

    own_server.limits.oldest_seconds = 86400
    assert resend(own_server) == (6, 2, 0)
    if agent_runs:
        pusher.reload()
    else:
        pusher = start(url=own_server.url)
    eventually(lambda: not list(cli.state.glob("outbox/*.window")))
    assert len(own_server.stored()) == 8


def test_what_the_server_has_is_not_reported_as_too_old(start, resend, own_server):
    own_server.limits.oldest_seconds = 86400
    pusher = start(url=own_server.url)
    fill(pusher, "a", range(20), series=1, ago=7200)
    pusher.drain()
    pusher.kill()
    pusher = start()
    fill(pusher, "a", [20], series=1, ago=7200)
    own_server.limits.oldest_seconds = 3600
    assert resend(own_server, status=1) == (0, 20, 1)


def test_it_shares_a_backlog_with_an_agent_that_is_catching_up(
    start, resend, gateway, pyroscope, service
):
    gateway.rule = lambda request: Answer(404)
    pusher = start(url=gateway.url)
    fill(pusher, service, range(20))
    gateway.rule = gateway.forward
    sent, skipped, refused = resend(gateway)
    pusher.drain()
    assert (sent + skipped, refused) == (40, 0)
    assert pyroscope.stacks(service) == each_once(range(20), series=2)


def test_a_copy_for_another_server_leaves_the_backlog(
    start, resend, gateway, pyroscope, own_server, service
):
    pusher = start(url=gateway.url)
    fill(pusher, service, [0])
    pusher.drain()
    gateway.rule = lambda request: Answer(404)
    fill(pusher, service, [1])
    assert resend(own_server) == (4, 0, 0)
    gateway.rule = gateway.forward
    pusher.drain()
    assert pyroscope.stacks(service) == each_once(range(2), series=2)


def test_what_waits_is_left_to_an_agent_that_cannot_be_told(start, cli, gateway, own_server):
    gateway.rule = lambda request: Answer(404)
    pusher = start()
    fill(pusher, "a", [0])
    pusher.reload(url=gateway.url)
    fill(pusher, "a", [1])
    pusher.kill()
    # As good as one that this user may not open.
    (cli.state / "outbox/lock").unlink()
    data = cli.data("--server", own_server.url, "--time-range=1h", command="resend", status=1)
    assert (data["sent"], data["windows_left_to_agent"]) == (2, 1)


def test_a_server_that_cannot_be_asked_needs_force(start, cli, resend, gateway, pyroscope, service):
    fill(start(), service, range(2))
    gateway.rule = lambda request: Answer(403) if is_query(request) else gateway.forward(request)
    error = cli.error("--server", gateway.url, "--time-range=1h", command="resend", status=1)
    assert "--force" in error["message"] and gateway.pushes() == []
    assert resend(gateway, "--force") == (4, 0, 0)
    assert pyroscope.stacks(service) == each_once(range(2), series=2)


def test_it_ends_only_when_the_server_shows_what_it_took(start, resend, own_server):
    fill(start(), "a", [0], series=1)
    hidden = [Answer(200)] * 2
    with Gateway(Pyroscope(own_server.url)) as front:
        front.rule = lambda r: hidden.pop() if is_query(r) and hidden else front.forward(r)
        assert resend(front) == (1, 0, 0) and not hidden
        assert is_query(front.forwarded[-1])


def test_damage_and_missing_settings_are_reported(start, cli, own_server):
    assert "--server" in cli.error(command="resend", status=2)["message"]
    server = ["--server", own_server.url, "--time-range=1h"]
    assert str(cli.state) in cli.error(*server, command="resend", status=3)["message"]
    fill(start(), "a", range(2))
    os.truncate(min(cli.state.glob("history/*.window")), 30)
    done = cli.run("resend", "--json", *server, status=1)
    data = json.loads(done.stdout)["data"]
    assert (data["sent"], data["damaged_windows"]) == (2, 1) and "cut short" in done.stderr
