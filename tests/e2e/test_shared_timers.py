"""The sidecars of a node have one timer on each CPU between them, and each gets its own samples."""

import contextlib
import json
import os
import pathlib
import signal
import subprocess

import pytest

from e2e.agents import Agent
from e2e.rig import NEW_NAMESPACE, WICK, running, wait_for

# That of no other test, so that the timers are these pods' alone.
RATE = 211


def bpf_objects(kind):
    listing = subprocess.run(["/usr/sbin/bpftool", "--json", kind, "show"], capture_output=True)
    return {each["id"]: each for each in json.loads(listing.stdout) if "id" in each}


class Sidecar(Agent):
    """An agent with no scope, in the PID namespace that `enter` leads to."""

    def __init__(self, folder, enter):
        folder.mkdir()
        super().__init__(folder, rate=RATE)
        self.enter = enter

    def start(self, stack):
        log = stack.enter_context(open(self.folder / "log", "w"))
        command = [*self.enter, WICK, "agent", "--config", self.config]
        self.process = stack.enter_context(running(*command, stderr=log))
        return self

    def started(self):
        self.wait_for(lambda: "sampling at" in self.log, "the start")
        self.pid = child_of(self.process.pid)
        return self

    def held(self, field):
        """The values of that field of the agent's descriptors."""
        values = set()
        for path in pathlib.Path(f"/proc/{self.pid}/fdinfo").iterdir():
            with contextlib.suppress(OSError):
                lines = path.read_text().splitlines()
                values |= {int(line.split()[1]) for line in lines if line.startswith(field)}
        return values

    def own_timers(self):
        links = subprocess.run(["ls", "-l", f"/proc/{self.pid}/fd"], capture_output=True)
        return links.stdout.count(b"[perf_event]")

    def relays(self):
        programs = bpf_objects("prog")
        return {id for id in self.held("prog_id") if programs[id]["name"] == "wick_relay_1"}

    def reload_with(self, **changes):
        self.configure(**changes)
        before = self.log.count("sampling at")
        os.kill(self.pid, signal.SIGHUP)
        self.wait_for(lambda: self.log.count("sampling at") > before, "the reload")


def child_of(pid):
    children = pathlib.Path(f"/proc/{pid}/task/{pid}/children")
    return int(wait_for(children.read_text, "the child"))


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def pod(stack):
    def make(within=()):
        holder = stack.enter_context(running(*within, *NEW_NAMESPACE, "sh", "-c", "sleep 1000; :"))
        first = child_of(child_of(holder.pid) if within else holder.pid)
        comm = pathlib.Path(f"/proc/{first}/comm")
        wait_for(lambda: comm.read_text() == "sh\n", "the pod")
        return ["nsenter", "--target", str(first), "--pid", "--mount"]

    return make


def counts_once(build, name, enter, *sidecars):
    """Runs a job in the pod, which each of these must count whole and not twice."""
    subprocess.run([*enter, build.job(name), "700"], check=True)
    for sidecar in sidecars:
        sidecar.counts("windows", 3)
        assert sidecar.total(name) / 1e9 == pytest.approx(0.7, rel=0.25)


def test_pods_share_timers_that_outlive_any_but_the_last(build, stack, pod, tmp_path):
    sidecars = [Sidecar(tmp_path / name, pod()).start(stack) for name in "abc"]
    for sidecar in sidecars:
        sidecar.started()
    (relay,) = set.union(*(each.relays() for each in sidecars))
    assert [each.own_timers() for each in sidecars] == [0, 0, 0]
    for name, sidecar in zip(("first", "second", "third"), sidecars):
        counts_once(build, name, sidecar.enter, sidecar)
    assert not any("data" in sidecars[2].query(name) for name in ("first", "second"))

    for killed in sidecars[:2]:
        its_own = killed.held("prog_id") - {relay}
        os.kill(killed.pid, signal.SIGKILL)
        wait_for(lambda: not its_own & set(bpf_objects("prog")), "the sampler to be unloaded")
    counts_once(build, "survivor", sidecars[2].enter, sidecars[2])

    restarted = Sidecar(tmp_path / "again", sidecars[0].enter).start(stack).started()
    assert (restarted.relays(), restarted.own_timers()) == ({relay}, 0)
    counts_once(build, "restarted", restarted.enter, restarted)
    for last in (restarted, sidecars[2]):
        os.kill(last.pid, signal.SIGKILL)
    wait_for(lambda: relay not in bpf_objects("prog"), "the timers to end")


def test_agents_that_see_the_same_process_all_count_it(build, stack, pod, tmp_path):
    outer = pod()
    inner = pod(outer)
    places = {"outer": outer, "inner": inner, "twin": inner}
    sidecars = [Sidecar(tmp_path / name, at).start(stack) for name, at in places.items()]
    for sidecar in sidecars:
        sidecar.started().counts("windows", 2)
    counts_once(build, "seen", inner, *sidecars)


def test_a_reload_keeps_sampling_and_returns_to_the_shared_timers(build, stack, pod, tmp_path):
    sidecar = Sidecar(tmp_path / "only", pod()).start(stack).started()
    sidecar.reload_with(type=["offcpu"])
    sidecar.wait_for(lambda: sidecar.own_timers() == 0, "the shared timers")
    counts_once(build, "reloaded", sidecar.enter, sidecar)
    sidecar.reload_with(rate=2 * RATE)
    assert sidecar.own_timers() == os.cpu_count()
    counts_once(build, "faster", sidecar.enter, sidecar)
