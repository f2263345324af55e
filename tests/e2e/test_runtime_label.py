"""The label `runtime` is the user's to set, and changes nothing that is measured."""

import subprocess

import pytest

from contract.client import unique_service
from e2e.agents import Agent
from e2e.go_programs import leaker, leaking
from e2e.jvm_programs import ready
from e2e.rig import record

GOROUTINES = "goroutine:goroutine:count:goroutine:count"
THREADS = "threads:threads:count:threads:count"


def waits(kind, process, label):
    flags = ["--pid", process.pid, "--duration=300ms", f"--label=runtime={label}"]
    return record("--type", kind, *flags)


def native(build, mode):
    return ready(build.native("waits.cpp", compiler="g++"), mode, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize("label", ["containerd", "jvm"])
def test_a_wait_inside_a_native_programs_work_stays_contention(build, label):
    with ready(build.native("borrower.c")) as process:
        assert waits("contention", process, label).share("borrow_connection") == 1
        assert waits("offcpu", process, label).share("[idle]") == 0


def test_a_pool_stays_idle(build):
    with native(build, "leak") as process:
        pool = waits("offcpu", process, "go").through("wait_for_jobs")
    assert pool.share("[idle]") > 0.99, pool


def pushed_types(process, label, folder, pyroscope):
    """Which of the two ids hold the process's threads, and the runtime that `status` gives."""
    service = unique_service()
    agent = Agent(folder, pid=process.pid, type=["threads"], label=[f"runtime={label}"])
    agent.configure(server=pyroscope.url, service=service)
    with agent.running():
        status = agent.status_when(lambda status: status["services"], "the service")
        agent.counts("windows", 2)
        agent.stop()
    ids = [
        kind
        for kind in (GOROUTINES, THREADS)
        if pyroscope.stacks(service, kind=kind, runtime=label)
    ]
    return ids, status["services"][0]["runtime"]


def test_goroutines_are_pushed_as_goroutines(build, tmp_path, pyroscope):
    with leaking(leaker(build)) as program:
        program.do("strand=20")
        assert pushed_types(program, "containerd", tmp_path, pyroscope) == ([GOROUTINES], "go")


def test_threads_are_pushed_as_threads(build, tmp_path, pyroscope):
    with native(build, "leak") as process:
        assert pushed_types(process, "go", tmp_path, pyroscope) == ([THREADS], "")
