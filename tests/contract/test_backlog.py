"""Whose a backlog is, and what a wrong clock does to it."""

import pathlib
import shutil
import struct
import subprocess
import time

import pytest

from contract.client import Answer
from contract.pusher import ROOT, each_once, eventually, numbered

DAY = 86400


def tenants_of_windows(gateway):
    """For --protocol ingest, whose bodies can be read."""
    return sorted(
        (int(request.body.split()[0].removeprefix(b"app;window")), request.headers["X-Scope-OrgID"])
        for request in gateway.forwarded
    )


@pytest.fixture(params=["restart", "reload"])
def change(request, start):
    def apply(pusher, **changes):
        if request.param == "reload":
            pusher.reload(**changes)
            return pusher
        pusher.stats(finish=0)
        pusher.kill()
        return start(**{**pusher.options, **changes})

    return apply


@pytest.fixture
def working(gateway):
    """The tenants that the gateway lets through. It answers no query."""
    tenants = set()

    def rule(request):
        passes = "/ingest" in request.path and request.headers["X-Scope-OrgID"] in tenants
        return gateway.forward(request) if passes else Answer(401)

    gateway.rule = rule
    return tenants


def test_a_backlog_stays_with_its_tenant(start, change, gateway, working, service):
    working |= {"a", "b"}
    pusher = start(url=gateway.url, tenant="a", protocol="ingest")
    pusher.submit(numbered(service, 0))
    pusher.drain()
    working.remove("a")
    pusher.submit(numbered(service, 1))
    pusher.await_failures()

    pusher = change(pusher, tenant="b")
    pusher.submit(numbered(service, 2))
    assert pusher.drain()["parked"] == 1 and "--move-backlog" in pusher.log
    working.add("a")
    pusher = change(pusher, tenant="a")
    assert pusher.drain()["parked"] == 0
    assert tenants_of_windows(gateway) == [(0, "a"), (1, "a"), (2, "b")]


def test_it_leaves_one_that_never_accepted_anything(start, change, gateway, working, service):
    pusher = start(url=gateway.url, tenant="typo", protocol="ingest")
    pusher.submit(numbered(service, 0))
    pusher.submit(numbered(service, 1))
    pusher.await_failures()
    # The tenant that it moves to takes the newer window, and then fails.
    rule = gateway.rule
    gateway.rule = lambda request: Answer(401) if b"window0" in request.body else rule(request)
    working |= {"a", "b"}
    pusher = change(pusher, tenant="a")
    eventually(lambda: pusher.stats()["pending"] == 1)

    pusher = change(pusher, tenant="b")
    assert pusher.drain()["parked"] == 1
    pusher = change(pusher, move_backlog=True)
    eventually(lambda: gateway.requests[-1].headers["X-Scope-OrgID"] == "b")
    gateway.rule = rule
    assert pusher.drain()["parked"] == 0
    assert tenants_of_windows(gateway) == [(0, "b"), (1, "a")]


@pytest.mark.parametrize(
    "before, after, follows",
    [
        ({}, {"prefix": "/other"}, False),
        ({}, {"prefix": "/"}, True),
        ({"token": "old-secret"}, {"token": "new-secret"}, True),
        ({}, {"user": "a", "password": "old-secret"}, True),
        ({"user": "a", "password": "old-secret"}, {"user": "b", "password": "new-secret"}, False),
        ({"headers": ["X-Scope-OrgID: old-secret"]}, {"headers": ["x-scope-orgid: b"]}, False),
    ],
)
def test_what_counts_as_another_destination(
    start, gateway, service, tmp_path, before, after, follows
):
    pusher = start(url=gateway.url, **before)
    pusher.submit(numbered(service, 0))
    pusher.drain()
    gateway.rule = lambda request: Answer(401)
    pusher.submit(numbered(service, 1))
    pusher.kill()
    stats = start(url=gateway.url + after.get("prefix", ""), **after).stats()
    assert (stats["pending"], stats["parked"]) == ((1, 0) if follows else (0, 1))
    assert "secret" not in (tmp_path / "state/outbox/destinations").read_text()


def test_the_outbox_of_the_first_release_is_delivered(start, own_server, tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/history/v1", tmp_path / "state")
    own_server.limits.oldest_seconds = 20_000 * DAY
    assert start(url=own_server.url).drain()["parked"] == 0
    (upload,) = own_server.stored()
    # Its first profile was done, and the first piece of its second.
    assert (upload.labels["service_name"], upload.time_ns) == ("db", 1777734000_001000000)
    assert upload.samples == [([("db", "", 0)], 10)]


class Clock:
    """The wall clock of one process."""

    def __init__(self, folder: pathlib.Path):
        self.file, shim = folder / "clock", folder / "clock.so"
        self.file.write_bytes(bytes(8))
        source = ROOT / "tests/workloads/native/fake_host.c"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", shim, source], check=True)
        self.wrapper = ["env", f"LD_PRELOAD={shim}", f"FAKE_CLOCK={self.file}"]

    def set(self, error: int) -> None:
        with open(self.file, "r+b") as file:
            file.write(struct.pack("q", error))


@pytest.mark.parametrize("error", [2 * DAY, -2 * DAY, -20_000 * DAY])
def test_a_start_with_a_wrong_clock_loses_nothing(
    start, gateway, pyroscope, service, tmp_path, error
):
    now = time.time()
    gateway.rule = lambda request: Answer(404)
    pusher = start(url=gateway.url)
    for number in range(3):
        pusher.submit(numbered(service, number), start=now - 300 + 15 * number)
    pusher.stats(finish=0)
    pusher.kill()

    gateway.rule = gateway.forward
    clock = Clock(tmp_path)
    clock.set(error)
    pusher = start(clock.wrapper, url=gateway.url, probe_ms=600_000)
    pusher.submit(numbered(service, 3), start=now - 30 + error)
    assert pusher.drain()["parked"] == 1 and "this host's clock" in pusher.log
    assert pyroscope.stacks(service) == each_once(range(3))

    clock.set(0)
    pusher.submit(numbered(service, 4), start=now - 15)
    eventually(lambda: pusher.stats()["parked"] == 0)
    pusher.drain()
    assert pyroscope.stacks(service) == each_once(range(5))
    assert pyroscope.stacks(service, now - 31, now - 29) == each_once([3])


def test_an_old_window_keeps_its_time_if_its_clock_was_right(start, own_server, service, tmp_path):
    """As when a virtual machine was paused for two hours."""
    clock = Clock(tmp_path)
    clock.set(-7200)
    own_server.limits.oldest_seconds = DAY
    pusher = start(clock.wrapper, url=own_server.url, probe_ms=600_000)
    pusher.submit(numbered(service, 0), start=time.time() - 7230)
    pusher.drain()
    own_server.limits.oldest_seconds = 3600
    pusher.submit(numbered(service, 1), start=time.time() - 7215)
    pusher.drain()
    clock.set(0)
    pusher.submit(numbered(service, 2))
    assert pusher.drain()["parked"] == 1 and len(own_server.stored()) == 2
