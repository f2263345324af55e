"""Each type's margin for noise covers an unchanged program, and not a changed one."""

import json
import signal

import pytest

from contract.client import unique_service
from contract.stand_in import StandIn
from e2e.agents import Agent
from e2e.builds import toolchains
from e2e.jvm_programs import ready
from e2e.rig import wick

SUMS = ["offcpu", "wall", "contention", "contention-count", "memory-growth", "alloc"]
TYPES = [*SUMS, "threads", "inuse"]


def answer(*arguments):
    done = wick(*arguments, "--json", "--config=")
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)["data"]


def beyond_noise(*arguments):
    """The functions whose self or total changed, by share or by amount."""
    found = set()
    for measure in "share", "amount":
        for row in answer("diff", *arguments, "--by", measure, "--top=999")["changes"]:
            assert row["noise"] is not None
            if not (row["within_noise"] and row["total_within_noise"]):
                found.add(row["name"])
    return found


@pytest.fixture(scope="module")
def errands(build, tmp_path_factory):
    """The flags for each source, and three ranges of which the last has the change."""
    with StandIn() as server, ready(build.native("errands.c")) as process:
        agent = Agent(tmp_path_factory.mktemp("errands"), pid=process.pid, interval="1s", rate=99)
        agent.configure(server=server.url, service=unique_service())
        agent.configure(type=[each for each in TYPES if each != "contention-count"])
        with agent.running():
            agent.counts("windows", 8)
            process.send_signal(signal.SIGUSR1)
            agent.counts("windows", 5)
            agent.stop()
        starts = [start // 10**6 for start, _ in agent.windows()]
        ranges = [f"{starts[at]}..{starts[at + 3]}" for at in (2, 5, -4)]
        yield [["--state-dir", agent.state], ["--server", server.url]], ranges


@pytest.mark.parametrize("kind", TYPES)
def test_history_and_the_server_tell_change_from_noise(errands, kind):
    sources, (first, second, changed) = errands
    counts = set()
    for source in sources:
        flags = *source, "--type", kind, "--base", first
        assert not beyond_noise(*flags, "--new", second)
        if kind != "threads":
            assert "extra" in beyond_noise(*flags, "--new", changed)
        counts.add(answer("diff", *flags, "--new", second)["metadata"]["base"]["samples"])
    assert len(counts) == 1


def twice(folder, pid, kind):
    paths = folder / "base.pb.gz", folder / "new.pb.gz"
    for path in paths:
        done = wick("record", "--type", kind, "--pid", pid, "--duration=1s", "-o", path)
        assert done.returncode == 0, done.stderr
    return "--base", paths[0], "--new", paths[1]


def test_two_recordings_of_waits_agree(build, tmp_path):
    with ready(build.native("errands.c")) as process:
        assert not beyond_noise(*twice(tmp_path, process.pid, "contention"))


def test_two_recordings_of_gos_heap_agree(build, tmp_path):
    with ready(build.go(toolchains("go")[0], "go_errands")) as process:
        assert not beyond_noise(*twice(tmp_path, process.pid, "alloc"))
