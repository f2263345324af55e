"""Outages, restarts and bad disks: every window arrives once."""

import itertools
import os
import pathlib
import socket
import threading
import time

import pytest

from contract.client import Answer
from contract.gateway import is_query
from contract.pusher import ONE_STACK, PERIOD, each_once, eventually, numbered, profile
from contract.stand_in import json_answer


def forward_only(gateway, count):
    """Forwards `count` pushes, and is unavailable for any more."""
    seen = itertools.count()
    gateway.rule = (
        lambda r: gateway.forward(r) if is_query(r) or next(seen) < count else Answer(503)
    )


@pytest.mark.parametrize("fault", ["429", "500", "503", "hang", "reset"])
def test_an_outage_is_two_log_lines(start, gateway, pyroscope, service, protocol, fault):
    special = {"hang": gateway.hang, "reset": lambda request: None}
    gateway.rule = special.get(fault, lambda request: Answer(int(fault)))
    pusher = start(url=gateway.url, protocol=protocol, timeout_ms=2500)
    for number in range(2):
        pusher.submit(numbered(service, number))
    pusher.await_failures(1 if fault == "hang" else 4)
    gateway.rule = gateway.forward
    eventually(lambda: "again" in pusher.log)
    assert pusher.drain()["refused"] == 0
    assert pyroscope.stacks(service) == each_once(range(2))
    down, up = (line for line in pusher.log.splitlines() if "debug:" not in line)
    assert "cannot push" in down and "again" in up


def test_fresh_goes_first_and_the_backlog_keeps_its_times(start, gateway, pyroscope, service):
    gateway.rule = lambda request: Answer(404)
    pusher = start(url=gateway.url, protocol="ingest")
    times = [time.time() - 1500 + 15 * number for number in range(4)]
    for number, then in enumerate(times):
        pusher.submit(numbered(service, number), start=then)
    pusher.await_failures(pusher.stats()["failed"] + 2)
    gateway.rule = gateway.forward
    pusher.drain()
    order = [request.body.split()[0] for request in gateway.forwarded]
    assert order == [b"app;window%d" % number for number in (3, 0, 1, 2)]
    for number, then in enumerate(times):
        assert pyroscope.stacks(service, then - 1, then + 1) == each_once([number])


def test_retry_after_is_honoured(start, gateway, service):
    answers = [Answer(429, b"", {"Retry-After": "1"})]
    gateway.rule = lambda request: answers.pop() if answers else gateway.forward(request)
    pusher = start(url=gateway.url)
    pusher.submit(profile(service))
    pusher.drain()
    first, second = gateway.requests
    assert second.arrived - first.arrived >= 1


def test_kills_in_the_middle_of_a_backlog(start, gateway, pyroscope, service):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        pusher = start(url=f"http://127.0.0.1:{closed.getsockname()[1]}")
        for first in (0, 3, 6):
            profiles = [numbered(service, first + i) for i in range(3)]
            for i, each in enumerate(profiles):
                each["labels"]["pod"] = str(i)
            pusher.submit(*profiles)
        pusher.await_failures()
        pusher.kill()
    for protocol in ("ingest", "push"):
        forward_only(gateway, 2)
        pusher = start(url=gateway.url, protocol=protocol)
        eventually(lambda: pusher.stats()["accepted"] == 2)
        pusher.kill()
    gateway.rule = gateway.forward
    assert start(url=gateway.url).drain()["accepted"] == 5
    assert pyroscope.stacks(service) == each_once(range(9))


def test_a_kill_between_the_pieces_of_a_profile(start, gateway, pyroscope, service):
    stacks = {("app", f"{i}".ljust(5000, "x")): PERIOD for i in range(300)}
    forward_only(gateway, 1)
    pusher = start(url=gateway.url, protocol="ingest")
    pusher.submit(profile(service, stacks))
    eventually(lambda: pusher.stats()["accepted"] == 1)
    pusher.kill()
    gateway.rule = gateway.forward
    assert start(url=gateway.url, protocol="push").drain()["accepted"] == 1
    assert pyroscope.stacks(service) == stacks


def test_a_window_refused_for_its_time_is_kept_and_blocks_nothing(
    start, pyroscope, service, protocol
):
    pusher = start(url=pyroscope.url, protocol=protocol)
    pusher.submit(numbered(service, 0), start=time.time() - 30 * 86400)
    pusher.submit(numbered(service, 1), start=time.time() + 3600)
    pusher.submit(numbered(service, 2))
    stats = pusher.drain()
    assert [stats[key] for key in ("parked", "refused", "accepted", "windows")] == [2, 0, 1, 3]
    assert pyroscope.stacks(service) == each_once([2])
    assert pusher.log.count("reject_older_than") == 1


def test_a_profile_that_always_gets_a_500_blocks_nothing(start, gateway, pyroscope, service):
    gateway.rule = lambda r: Answer(500) if b"poison" in r.body else gateway.forward(r)
    pusher = start(url=gateway.url)
    for number in range(3):
        pusher.submit(profile("poison"), numbered(service, number))
    eventually(lambda: pusher.stats()["accepted"] == 3)
    assert pyroscope.stacks(service) == each_once(range(3))
    assert "cannot push" not in pusher.log


def test_a_smaller_limit_is_learnt(start, gateway, pyroscope, service):
    too_large = json_answer(413, "smaller, please")
    gateway.rule = lambda r: too_large if len(r.body) > 40_000 else gateway.forward(r)
    stacks = {("app", f"{i}".ljust(1000, "x")): PERIOD for i in range(100)}
    pusher = start(url=gateway.url, protocol="ingest")
    pusher.submit(profile(service, stacks))
    assert pusher.drain()["refused"] == 0
    assert pyroscope.stacks(service) == stacks


def test_requests_of_a_window_are_sent_together(start, gateway, service):
    everyone = threading.Barrier(16, timeout=30)
    gateway.rule = lambda request: Answer(200 if everyone.wait() >= 0 else 500)
    pusher = start(url=gateway.url)
    pusher.submit(*(profile(service, pod=str(i)) for i in range(16)))
    assert pusher.drain()["failed"] == 0


def test_finish_flushes_the_last_window(start, pyroscope, service, protocol):
    pusher = start(url=pyroscope.url, protocol=protocol)
    pusher.submit(profile(service))
    assert pusher.stats(finish=20_000)["pending"] == 0
    assert pyroscope.stacks(service) == ONE_STACK


def test_finish_cuts_off_a_hanging_server(start, gateway, pyroscope, service):
    gateway.rule = gateway.hang
    pusher = start(url=gateway.url, timeout_ms=60_000)
    pusher.submit(profile(service))
    eventually(lambda: gateway.requests)
    stats = pusher.stats(finish=100)
    assert (stats["pending"], stats["failed"]) == (1, 0)
    assert "1 window was not delivered" in pusher.log
    pusher.kill()
    start(url=pyroscope.url).drain()
    assert pyroscope.stacks(service) == ONE_STACK


def test_with_no_server_windows_stay_local_and_libcurl_unloaded(start, gateway, service):
    pusher = start()
    pusher.submit(numbered(service, 0))
    assert "libcurl" not in pathlib.Path(f"/proc/{pusher.process.pid}/maps").read_text()
    pusher.kill()
    stats = start(url=gateway.url).stats(finish=20_000)
    assert (stats["windows"], gateway.requests) == (1, [])


def test_an_idle_uploader_does_not_wake(start, pyroscope, service):
    pusher = start(url=pyroscope.url)
    pusher.submit(profile(service))
    pusher.drain()
    tasks = pathlib.Path(f"/proc/{pusher.process.pid}/task").iterdir()
    (task,) = [task for task in tasks if (task / "comm").read_text() == "wick-upload\n"]

    def slept_through():
        before = (task / "status").read_text()
        time.sleep(1.2)
        return (task / "status").read_text().partition("voluntary")[2] in before

    assert slept_through() or slept_through()


def test_a_crowded_window_reuses_its_connections(start, gateway):
    # Held as Pyroscope holds them, so that each request of a round needs its own connection.
    gateway.rule = lambda request: time.sleep(0.3) or Answer(200)
    pusher = start(url=gateway.url)
    pusher.submit(*(profile(f"service{number}") for number in range(200)))
    pusher.drain()
    assert len(gateway.pushes()) == 200
    assert len({request.client_port for request in gateway.requests}) <= 64


def test_a_torn_window_blocks_nothing(start, gateway, pyroscope, service, tmp_path):
    gateway.rule = lambda request: Answer(503)
    pusher = start(url=gateway.url)
    for number in range(2):
        pusher.submit(numbered(service, number))
    pusher.kill()
    os.truncate(min((tmp_path / "state/history").iterdir()), 30)
    assert start(url=pyroscope.url).drain()["unreadable"] == 1
    assert pyroscope.stacks(service) == each_once([1])


@pytest.mark.parametrize("options, spoil", [("ro", "true"), ("size=8k", "fallocate -l 8k $0/fill")])
def test_a_disk_that_takes_no_writes(start, pyroscope, service, tmp_path, options, spoil):
    assert os.geteuid() == 0, "it mounts a disk of its own, which needs root"
    disk = tmp_path / "state"
    disk.mkdir()
    script = f'mount -t tmpfs -o {options} disk $0 && {spoil} && exec "$@"'
    pusher = start(["unshare", "--mount", "sh", "-c", script, str(disk)], url=pyroscope.url)
    for number in range(2):
        assert pusher.submit(numbered(service, number))["memory_bytes"] > 0
    pusher.drain()
    assert pyroscope.stacks(service) == each_once(range(2))
    assert pusher.log.count("history stays in memory") == 1
