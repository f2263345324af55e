"""Which processes get probes on malloc, and that the agent keeps up with them."""

import pathlib
import re
import subprocess

import pytest

from e2e.agents import Agent
from e2e.memory import MIB
from e2e.rig import NEW_NAMESPACE, WICK, Profile, cgroup_mounts, in_cgroup, running, wick
from e2e.test_confined import GRANTED


def has_breakpoints(pid):
    """Whether the C library's code differs from its file."""
    maps = pathlib.Path(f"/proc/{pid}/maps").read_text()
    found = re.search(r"(\w+)-(\w+) r-xp (\w+) .* (/.*/libc\.so.*)", maps)
    if not found:
        return False
    start, end, offset = (int(each, 16) for each in found.groups()[:3])
    with open(f"/proc/{pid}/mem", "rb") as memory, open(found[4], "rb") as file:
        memory.seek(start)
        file.seek(offset)
        return memory.read(end - start) != file.read(end - start)


def folded(agent, kind):
    """Empty until there is data."""
    output = agent.folder / f"{kind}.folded"
    wick("get", "--config=", "--state-dir", agent.state, "--type", kind, "-o", output)
    return Profile.parse(output.read_text() if output.exists() else "")


def shows_leak(agent):
    return folded(agent, "inuse").through("leak").total > 4 * MIB


def test_a_confined_agent_follows_a_cgroup_and_touches_nothing_else(build, cgroup, tmp_path):
    program, group = build.native("hoard.cpp", compiler="g++"), cgroup(cgroup_mounts()[0])
    agent = Agent(tmp_path, cgroup=group, type=["memory-growth", "alloc", "inuse"])
    with running(program, 0) as outsider, running(*in_cgroup(group, program, 0)) as early:
        with agent.running(prefix=["setpriv", f"--bounding-set=-all,{GRANTED}"]):
            with running(*in_cgroup(group, program, 0)) as late:
                agent.wait_for(lambda: has_breakpoints(late.pid), "probes in a new process")
            assert has_breakpoints(early.pid) and not has_breakpoints(outsider.pid)
            agent.wait_for(lambda: shows_leak(agent), "the leak")
            agent.stop()
        assert not has_breakpoints(early.pid) and early.poll() is None
    assert folded(agent, "inuse").share("leak") > 0.9
    assert folded(agent, "alloc").share("churn") == pytest.approx(6 / 7, abs=0.05)
    assert folded(agent, "memory-growth").share("leak") > 0.5


@pytest.mark.parametrize("how", ["fork", "exec-from-thread", "end-main-thread"])
def test_probes_follow_a_process_or_say_why_not(build, tmp_path, how):
    with running(build.native("family.c"), how, stdin=subprocess.PIPE) as family:
        agent = Agent(tmp_path, pid=family.pid, type=["inuse"])
        with agent.running():
            agent.wait_for(lambda: has_breakpoints(family.pid), "probes")
            family.stdin.close()
            if how == "end-main-thread":
                agent.wait_for(lambda: "its main thread has ended" in agent.log, "the reason")
            else:
                agent.wait_for(lambda: shows_leak(agent), "the leak")


def test_with_no_scope_nothing_is_probed_and_the_reason_is_given(build):
    script = f"""
        {build.native("hoard.cpp", compiler="g++")} 0 &
        {WICK} record --config= --type alloc --duration 300ms
        grep -c uprobes /proc/$!/maps
    """
    done = subprocess.run([*NEW_NAMESPACE, "sh", "-c", script], capture_output=True, text=True)
    assert "need a scope" in done.stderr and "--pid" in done.stderr
    assert done.stdout == "0\n"


def test_a_stream_of_brief_processes_does_not_keep_probes_from_a_lasting_one(build, tmp_path):
    brief = "while :; do sleep 0.01; done"
    script = f"{brief} & {brief} & read go; sleep 1; {build.native('family.c')} leak"
    with running("sh", "-c", script, stdin=subprocess.PIPE) as shell:
        agent = Agent(tmp_path, pid=shell.pid, type=["inuse"])
        with agent.running():
            shell.stdin.close()
            agent.wait_for(lambda: shows_leak(agent), "the leak")
