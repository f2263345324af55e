"""Hosts that this machine cannot be, under QEMU: one version of cgroups, packet load, lockdown."""

import json
import os
import re

import pytest

from e2e.rig import period_of
from guests.hosts import run_hosts
from guests.machines import chosen

# Each takes half a minute, so CI boots only its newest.
MACHINES = chosen()
MACHINES = MACHINES[-1:] if os.environ.get("WICK_TEST_GUESTS", "ci") == "ci" else MACHINES


@pytest.fixture(scope="module", params=MACHINES, ids=lambda machine: machine.name)
def machine(request):
    return request.param


@pytest.fixture(scope="module")
def guest(machine, build, tmp_path_factory):
    return run_hosts(machine, build, tmp_path_factory.mktemp(machine.name))


def fact(guest, name):
    found = re.search(rf"^@{name} (.*)", guest.console, re.MULTILINE)
    assert found, guest.log[-6000:]
    return found[1].strip()


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_one_version_of_cgroups_gives_names_and_a_scope(guest, version):
    services = json.loads(fact(guest, version))["data"]["services"]
    assert {each["name"] for each in services} == {"shop", "cart"}
    profile = guest.profile(version)
    assert profile.through("main", "run", "work").total > 100
    assert profile.through("outsider").total == 0


def test_softirqs_on_an_idle_cpu_are_in_the_hosts_total(guest):
    (start, idle_before), (end, idle_after) = (
        map(float, fact(guest, name).split()) for name in ("before", "after")
    )
    busy = (end - start) - (idle_after - idle_before) / 100
    profile = guest.profile("packets")
    sampled, softirq = profile.total * period_of(499) / 1e9, profile.of("softirq")
    print(
        f"\nkernel {busy:.2f} s, Wick {sampled:.2f} s, {softirq.total / profile.total:.0%} softirq"
    )
    assert sampled == pytest.approx(busy, rel=0.03)
    assert softirq.total > 0.2 * profile.total, profile
    assert (
        softirq.where(lambda stack: "softirq" in "".join(stack[1:])).total >= 0.99 * softirq.total
    )
    assert softirq.share("net_rx_action [k]") > 0.3, softirq


def test_brief_work_after_a_long_sleep_is_counted(guest):
    sampled = guest.profile("naps").through("stir").total * period_of(1999) / 1e9
    assert sampled == pytest.approx(100 * 400e-6, rel=0.2)


def test_shared_timers_follow_a_cpu_that_comes_and_goes(guest):
    assert fact(guest, "own_timers") == "0"
    # Neither missed nor doubled. QEMU runs two CPUs by long turns, so no closer than that.
    for visit in ("added", "returned"):
        assert 70 < guest.profile("pod").of(visit).through("work").total < 150


def test_a_suspect_version_is_judged_by_the_kernels_code(guest, machine):
    # Linux 5.10 has neither the bug nor the fix, so its code proves nothing.
    assert ("cannot look for" if machine.linux == "5.10" else "wrote") in fact(guest, "vendor")


def test_lockdown_is_named(guest):
    assert "lockdown for confidentiality" in fact(guest, "lockdown")
