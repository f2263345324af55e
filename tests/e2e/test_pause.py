"""An agent that is stopped, or cannot pass its windows on, shows no load that never was."""

import contextlib
import datetime
import re
import signal
import time

import pytest

from e2e.agents import Agent
from e2e.rig import running, wait_for_cpu

PAUSE = 6


@contextlib.contextmanager
def stopped(*processes):
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    yield
    for process in reversed(processes):
        process.send_signal(signal.SIGCONT)


def steps(agent, kind):
    data = agent.query("--timeline", "--step=1s", "--time-range=5m", "--type", kind)["data"]
    return [point for series in data["series"] for point in series["points"]]


def most(agent, kind):
    """In one step, whichever length the timeline chose for it."""
    return max(point["load"] for point in steps(agent, kind))


def utc(seconds):
    return datetime.datetime.fromtimestamp(seconds, datetime.UTC).strftime("%Y-%m-%dT%TZ")


@pytest.mark.parametrize("held", ["agent", "reporter"])
def test_samples_that_are_read_late_count_at_their_own_time(agent, held):
    agent.configure(interval="1s", rate=997, type=["wall", "offcpu", "threads"])
    with agent.running():
        agent.counts("windows", 2)
        with stopped(agent.process) if held == "agent" else agent.reporter_held():
            time.sleep(PAUSE if held == "agent" else 2 * PAUSE)
        agent.counts("windows", 2)
        agent.stop()
    # One thread, which works for a tenth of its time.
    assert most(agent, "cpu") < 0.25
    assert most(agent, "offcpu") < 1.4 and most(agent, "wall") < 1.4
    assert most(agent, "threads") == 1
    windows = agent.windows()
    assert max(end - start for start, end in windows) <= 10**9
    assert len(steps(agent, "cpu")) >= len(windows) - 2 >= PAUSE
    assert agent.total("--type=wall") == pytest.approx(windows[-1][1] - windows[0][0], rel=0.15)
    assert agent.query("--peak=5%", "--time-range=1m")["data"]["metadata"]["load"] < 0.25


def test_a_time_in_which_nothing_ran_is_a_gap(build, tmp_path):
    with running(build.native("pulse.c"), 1000) as workload:
        agent = Agent(tmp_path, pid=workload.pid, interval="1s", rate=997, type=["offcpu"])
        with agent.running():
            agent.counts("windows", 2)
            with stopped(agent.process, workload):
                began = time.time()
                time.sleep(PAUSE)
            agent.counts("windows", 3)
    assert most(agent, "offcpu") < 1.4
    windows = agent.windows()
    assert max(start - end for (_, end), (start, _) in zip(windows, windows[1:])) >= 3 * 10**9
    hole = utc(began + 2), utc(began + 4)
    message = agent.query("--from", hole[0], "--to", hole[1])["error"]["message"]
    last, following = re.findall(r"(?:last|next) had samples at ([-\dT:]+Z)", message)
    assert last <= hole[0] and hole[1] <= following


def test_what_did_not_fit_in_the_ring_buffer_is_a_gap(build, tmp_path):
    with running(build.job("serve"), 10**6) as workload:
        agent = Agent(tmp_path, pid=workload.pid, interval="1s", rate=9973, memory_limit="32MiB")
        with agent.running():
            agent.counts("windows", 1)
            with stopped(agent.process):
                # The buffer holds under 4 s of these samples.
                wait_for_cpu(workload.pid, 7)
            agent.counts("windows", 2)
            agent.stop()
    windows = agent.windows()
    assert "samples were lost" in agent.log and most(agent, "cpu") < 1.05
    assert max(start - end for (_, end), (start, _) in zip(windows, windows[1:])) >= 10**9


def test_a_range_within_one_window_is_explained_in_order(agent):
    agent.configure(interval="3s")
    with agent.running():
        agent.counts("windows", 2)
    start = agent.windows()[0][0] // 10**9
    message = agent.query("--from", utc(start + 1), "--to", utc(start + 2))["error"]["message"]
    last, following = re.findall(r"(?:last|next) had samples at ([-\dT:]+Z)", message)
    assert last < following


def test_what_was_allocated_during_a_pause_is_not_put_in_one_window(build, tmp_path):
    with running(build.native("steady.c")) as workload:
        agent = Agent(tmp_path, pid=workload.pid, interval="1s", type=["alloc"])
        with agent.running():
            agent.wait_for(lambda: "data" in agent.query("--type=alloc"), "allocations")
            with stopped(agent.process):
                time.sleep(PAUSE)
            agent.counts("windows", 3)
    # At most 1 MiB every 50 ms.
    assert 0 < most(agent, "alloc") < 1.5 * 20 * 2**20


def test_a_time_namespace_does_not_move_samples(agent):
    with agent.running(prefix=["unshare", "--time", "--boottime", "5000", "--fork"]):
        wait_for_cpu(agent.settings["pid"], 0.2)
        status = agent.counts("samples", 10)
    assert status["counters"]["lost_samples"] == 0
    assert all(abs(start / 1e9 - time.time()) < 600 for start, _ in agent.windows())
