"""Go's heap profile, read from outside, against the one that the program writes of itself."""

import contextlib
import os
import pathlib
import re
import signal
import subprocess

import pytest
from pytest import approx

from e2e.agents import Agent
from e2e.builds import WORKLOADS, toolchains
from e2e.go_programs import BUILDS, MAIN, NEWEST, STRIPPED
from e2e.go_programs import heaviest, leaker, leaking, name_of, own_totals
from e2e.rig import RATE, WICK, Profile, record, running, wait_for, wick

MIB = 1 << 20
LEAK = ("go_leaks", *MAIN, "main.leak", "main.allot")
CHURN = ("go_leaks", *MAIN, "main.churn", "main.allot")


def record_command(kind, *command):
    return record("--type", kind, "--", *command, stdin=subprocess.DEVNULL)


def record_now(kind, program, **options):
    return record("--type", kind, "--pid", program.pid, "--duration", "20ms", **options)


def stored(agent, kind):
    output = agent.folder / f"{kind}.folded"
    done = wick("get", "--state-dir", agent.state, "--type", kind, "-o", output)
    assert done.returncode == 0, done.stderr
    return Profile.parse(output.read_text())


def children_of(pid):
    return list(map(int, pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


def sampling(build, rate=4096):
    """Often enough that an estimate is within 1% of the bytes that were asked for."""
    return ["env", f"GODEBUG=memprofilerate={rate}", leaker(build)]


def is_reading(reader, pid):
    with contextlib.suppress(OSError):
        files = [each.readlink() for each in pathlib.Path(f"/proc/{reader}/fd").iterdir()]
        threads = [each.name for each in pathlib.Path(f"/proc/{pid}/task").iterdir()]
        return any(file.name == "mem" and file.parent.name in threads for file in files)


@pytest.mark.parametrize("way", BUILDS, ids=name_of)
def test_a_leak_tops_inuse_and_churn_tops_alloc(build, way, tmp_path):
    own = tmp_path / "own.pb.gz"
    orders = ["leak=64", "churn=256", "gc", f"heap={own}", "sleep=300"]
    for kind, index, top in (("inuse", "inuse_space", LEAK), ("alloc", "alloc_space", CHURN)):
        profile = record_command(kind, leaker(build, way), *orders)
        totals = own_totals(own, index)
        assert heaviest(profile) == top, repr(profile)
        for function in ("main.leak", "main.churn"):
            assert profile.through(function).total == approx(totals.get(function, 0), rel=0.001)
        print(f"\n{kind}: {profile.total} against {totals['runtime.main']}")


@pytest.mark.parametrize("rate", [1, 4096])
def test_an_idle_process_is_scaled_by_its_own_rate(build, rate):
    with leaking(*sampling(build, rate)) as program:
        program.do("leak=16", "churn=16", "gc")
        profile = record_now("inuse", program)
    assert profile.stacks[LEAK] == approx(16 * MIB, rel=0.02)
    assert profile.through("main.churn").total < MIB


def test_a_program_that_never_collects_garbage_has_a_profile(build):
    with leaking("env", "GOGC=off", *sampling(build)) as program:
        program.do("leak=16")
        assert record_now("inuse", program).stacks[LEAK] == approx(16 * MIB, rel=0.02)


def test_a_stack_that_go_has_cut_short_is_marked(build):
    with leaking(*sampling(build)) as program:
        program.do("deep=300", "gc")
        stack = heaviest(record_now("inuse", program))
    assert stack[1:3] == ("[truncated]", "main.descend") and "main.leak" in stack


def test_alloc_leaves_out_what_came_before_the_recording(build, tmp_path):
    output = tmp_path / "out.folded"
    with leaking(*sampling(build)) as program:
        program.do("leak=16", "churn=64")
        command = [WICK, "record", "--type", "alloc", "--pid", program.pid, "-o", output]
        with running(*command) as recorder:
            wait_for(lambda: is_reading(recorder.pid, program.pid), "the first reading")
            program.do("sleep=300", "churn=32")
            recorder.terminate()
            assert recorder.wait(60) == 0
    profile = Profile.parse(output.read_text())
    assert profile.through("main.leak").total == 0
    assert profile.stacks[CHURN] == approx(32 * MIB, rel=0.02)


def test_a_child_before_its_exec_is_not_counted_as_its_parent_again(build):
    orders = ["leak=32", "spawn=150", "sleep=300"]
    profile = record_command("alloc", *sampling(build), *orders)
    assert profile.stacks[LEAK] == approx(32 * MIB, rel=0.02)


def test_a_huge_profile_keeps_its_total_and_its_largest_stacks(build):
    with leaking("env", "GOGC=off", *sampling(build, 1)) as program:
        program.do("branch=15", "leak=1")
        profile = record_now("inuse", program)
    assert heaviest(profile.through("main.obey")) == LEAK
    rest = profile.through("main.branch").total + profile.through("[smaller stacks]").total
    assert profile.share("[smaller stacks]") > 0 and rest == approx(64 << 15, rel=0.02)


@pytest.mark.parametrize("kind", ["alloc", "inuse"])
def test_no_heap_sampling_is_explained(build, kind):
    def refusal(process):
        done = wick("record", "--type", kind, "--pid", process.pid, "--duration", "300ms")
        assert done.returncode != 0 and not done.stdout
        return done.stderr

    with running(build.go(NEWEST, "go", STRIPPED), "allocate") as process:
        reason = refusal(process)
    assert "linked without Go's heap sampling" in reason
    assert re.search("`(.*)`", reason)[1] in (WORKLOADS / "go/sampled.go").read_text()
    with leaking(leaker(build)) as program:
        program.do("leak=4", "rate=0")
        assert "turned Go's heap sampling off" in refusal(program)


@pytest.mark.parametrize("go", toolchains("go"))
def test_the_advice_turns_heap_sampling_on(build, go):
    with running(build.go(go, "go", STRIPPED, "-tags=sampled"), "allocate") as process:
        profile = record("--type", "alloc", "--pid", process.pid, "--duration", "500ms")
    assert heaviest(profile)[-1].startswith("main."), repr(profile)


def test_the_agent_keeps_all_three_types(build, tmp_path):
    def close_windows():
        count = len(agent.windows())
        agent.wait_for(lambda: len(agent.windows()) >= count + 3, "windows to close")

    with leaking(*sampling(build)) as program:
        program.do("churn=16", "leak=32", "strand=500", "gc")
        agent = Agent(tmp_path, pid=program.pid, type=["alloc", "inuse", "threads"])
        with agent.running():
            for _ in range(2):
                close_windows()
                program.do("churn=64")
            close_windows()
            agent.stop()
    allocated, in_use, goroutines = (stored(agent, kind) for kind in ("alloc", "inuse", "threads"))
    assert heaviest(allocated) == CHURN and allocated.stacks[CHURN] == approx(128 * MIB, rel=0.02)
    assert heaviest(in_use) == LEAK and in_use.stacks[LEAK] == approx(32 * MIB, rel=0.02)
    assert goroutines.through("main.awaitReply").total == approx(500, rel=0.02)


def test_the_agent_counts_a_brief_process_from_its_start(build, tmp_path):
    with leaking("sh", "-c", 'read go && "$@"; cat', "sh", *sampling(build), "churn=64") as shell:
        agent = Agent(tmp_path, pid=shell.pid, type=["alloc"], interval="10m", rate=RATE)
        with agent.running():
            print(file=shell.process.stdin, flush=True)
            assert shell.process.stdout.readline() == "churn=64\n"
            (child,) = children_of(shell.pid)
            agent.wait_for(lambda: is_reading(agent.process.pid, child), "a reading")
            shell.do("sleep=300")
            os.kill(child, signal.SIGKILL)
            agent.stop()
    assert stored(agent, "alloc").stacks[CHURN] == approx(64 * MIB, rel=0.02)


def test_the_services_capabilities_suffice_for_another_users_process(build):
    capabilities = "+bpf,+perfmon,+sys_ptrace,+dac_read_search,+checkpoint_restore,+syslog"
    confined = ["setpriv", f"--bounding-set=-all,{capabilities}"]
    with leaking(*sampling(build), user=65534) as program:
        program.do("leak=16", "gc")
        assert record_now("inuse", program, prefix=confined).stacks[LEAK] == approx(
            16 * MIB, rel=0.02
        )
