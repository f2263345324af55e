"""offcpu, wall, contention and threads, on each runtime."""

import contextlib
import json
import os
import socket
import subprocess
import threading
import time

import pytest

from e2e import jvm_programs, runtimes
from e2e.agents import Agent
from e2e.builds import WORKLOADS, toolchains
from e2e.jvm_programs import ready
from e2e.rig import record, running, wick

SECOND = 1e9
QUEUED, IDLE = "[waiting for a CPU]", "[idle]"
HOSTED = [
    name
    for package in ("python", "nodejs", "openjdk")
    for name in runtimes.names(package)[0 if runtimes.ALL else -1 :]
]
EVERY = ["c++", *HOSTED]
WITH_POOLS = [name for name in EVERY if not name.startswith("nodejs")]


def command(build, runtime, mode):
    if runtime.startswith("python"):
        return runtimes.program(runtime, "python"), WORKLOADS / "python/waits.py", mode
    if runtime.startswith("nodejs"):
        return runtimes.program(runtime, "node"), WORKLOADS / "node/waits.js", mode
    if runtime.startswith("openjdk"):
        return jvm_programs.java(runtime, "com.shop.Waits", mode)
    return build.native("waits.cpp", compiler="g++"), mode


def frame(runtime, name):
    first, *rest = name.split("_")
    camel = first + "".join(word.title() for word in rest)
    spellings = {
        "python": f"{name} (waits.py)",
        "nodejs": f"{camel} (waits.js)",
        "openjdk": f"com.shop.Waits.{camel}",
    }
    return spellings.get(runtime.split("-")[0], name)


def waits_of(kind, *program, seconds=1.0, **options):
    with ready(*program, **options) as process:
        return record("--type", kind, "--pid", process.pid, "--duration", f"{seconds}s", rate=499)


@contextlib.contextmanager
def slow_backend():
    """A connection on which each byte is answered after 15 ms."""

    def answer():
        with theirs, contextlib.suppress(OSError):
            while theirs.recv(1):
                time.sleep(0.015)
                theirs.send(b"!")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        ours = socket.create_connection(listener.getsockname())
        theirs, _ = listener.accept()
    threading.Thread(target=answer, daemon=True).start()
    with ours:
        yield ours


@pytest.mark.parametrize("runtime", EVERY)
def test_wall_splits_a_handler_into_computing_and_waiting(build, runtime):
    with slow_backend() as backend:
        profile = waits_of("wall", *command(build, runtime, "handler"), seconds=2, stdin=backend)
    handler = profile.through(frame(runtime, "handle_request"))
    computing, waiting = (handler.share(frame(runtime, f)) for f in ("compute", "ask_backend"))
    print(f"{runtime}: {computing:.1%} and {waiting:.1%} of {handler.total / SECOND:.2f} s")
    assert computing == pytest.approx(0.25, abs=0.05), handler
    assert waiting == pytest.approx(0.75, abs=0.05), handler
    assert handler.through(IDLE).total == 0
    assert profile.whole_share() > 0.99, profile
    busy = profile.where(lambda stack: stack[-1] not in (IDLE, QUEUED))
    assert busy.share(frame(runtime, "handle_request")) > 0.4, busy


@pytest.mark.parametrize("runtime", EVERY)
def test_a_contended_lock_is_on_top_and_the_idle_pool_is_not(build, runtime):
    profile = waits_of("contention", *command(build, runtime, "lock"), stdin=subprocess.DEVNULL)
    assert frame(runtime, "update_ledger") in profile.stacks.most_common(1)[0][0], profile
    locks = profile.where(lambda stack: any("update" in name for name in stack))
    assert locks.total / profile.total > 0.8, profile


@pytest.mark.parametrize("runtime", WITH_POOLS)
def test_a_thread_leak_is_on_top_and_every_thread_is_counted(build, runtime):
    with ready(*command(build, runtime, "leak"), stdin=subprocess.DEVNULL) as process:
        profile = record("--type", "threads", "--pid", process.pid, "--duration", "300ms")
        threads = len(os.listdir(f"/proc/{process.pid}/task"))
    # Python 3.15 calls through other native functions once it has specialised the call.
    stuck = frame(runtime, "stuck_in_call")
    assert stuck in profile.stacks.most_common(1)[0][0], profile
    assert profile.through(stuck).total == 40, profile
    assert profile.total == pytest.approx(threads, abs=2)
    assert profile.whole_share() == 1, profile
    if runtime == "c++":
        assert profile.total == threads and profile.through("compute").total == 1, profile


def test_contention_is_counted(build):
    """The lock is held for 2 ms at a time, so it is waited for at most 500 times a second."""
    program = command(build, "c++", "lock")
    count = waits_of("contention-count", *program).through("update_ledger").total
    assert 30 < count < 750


def test_short_and_long_waits_weigh_what_they_last(build):
    profile = waits_of("wall", *command(build, "c++", "lengths"), seconds=2)
    thread = profile.through("mix_lengths")
    print(f"{thread.share('one_long_wait'):.1%} of {thread.total / SECOND:.2f} s")
    assert thread.share("one_long_wait") == pytest.approx(0.5, abs=0.07), thread
    assert thread.total == pytest.approx(profile.through("pause").total, rel=0.12), profile


def test_every_wait_is_timed_among_thousands_of_threads(build):
    profile = waits_of("offcpu", *command(build, "c++", "throng"), seconds=3)
    each = profile.through("pause").total
    assert profile.through("wait_for_jobs").total == pytest.approx(9000 * each, rel=0.03)
    assert profile.through("one_long_wait").total == pytest.approx(each, rel=0.2)


def test_waiting_for_a_cpu_is_told_apart(build):
    program = ("taskset", "--cpu-list", min(os.sched_getaffinity(0)))
    profile = waits_of("offcpu", *program, *command(build, "c++", "crowd"))
    profile.through("compute").require(0.99, QUEUED)
    # Two of the three are always waiting; on a busy machine, so is the third.
    assert 1.8 < profile.through("compute").total / profile.through("pause").total < 3.2, profile


def test_a_long_wait_is_in_every_window_and_only_the_scope_is(build, tmp_path):
    with running("sleep", 3600) as sleeper, ready(*command(build, "c++", "lock")):
        agent = Agent(tmp_path, pid=sleeper.pid, type=["offcpu", "wall", "threads"])
        with agent.running():
            agent.wait_for(lambda: len(agent.windows()) >= 5, "five windows")
            agent.stop()

    def get(kind, *arguments):
        done = wick("get", "--state-dir", agent.state, "--type", kind, "--json", *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)["data"]["metadata"]["total"]

    windows = agent.windows()
    assert get("offcpu") == get("wall") == pytest.approx(windows[-1][1] - windows[0][0], rel=0.1)
    assert get("threads", "sleep") == 1
    for start, end in windows[1:-1]:
        span = ("--from", start // 10**6, "--to", start // 10**6 + 1)
        assert get("offcpu", "sleep", *span) == pytest.approx(end - start, rel=0.05)


def test_a_command_that_sleeps_and_exits_keeps_its_names():
    python = runtimes.program(runtimes.names("python")[-1], "python")
    code = "import os, time\ndef nap(): time.sleep(1.5)\nnap(); os._exit(0)"
    profile = record("--type", "offcpu", "--", python, "-c", code, rate=99)
    blocked = profile.where(lambda stack: stack[-1] != QUEUED)
    assert blocked.through("nap (<string>)").total == pytest.approx(1.5 * SECOND, rel=0.2), profile


def test_contention_in_go_says_why_it_cannot_work(build):
    with running(build.go(toolchains("go")[-1], "go"), "split") as process:
        done = wick("record", "--type", "contention", "--pid", process.pid, "--duration", "300ms")
    assert done.returncode != 0 and "park goroutines" in done.stderr, done.stderr
