"""The agent on a host that gives it little."""

import re
import signal

from e2e.agents import Agent, findings
from e2e.rig import WICK, Profile, record, running, wait_for, wait_for_cpu


def without(*capabilities):
    names = ",".join(f"-{name}" for name in capabilities)
    return ["setpriv", f"--bounding-set={names}", f"--inh-caps={names}"]


def test_near_the_memory_limit_detail_is_shed_and_said(build, tmp_path):
    # A recording keeps all its stacks, so it has to come near any limit.
    log, output = tmp_path / "log", tmp_path / "out.folded"
    with running(build.native("maze.c")) as maze, open(log, "w") as stderr:
        command = [WICK, "record", "--memory-limit=32MiB", "--rate=2003", "--pid", maze.pid]
        with running(*command, "-o", output, stderr=stderr) as recorder:
            said = wait_for(
                lambda: re.search(r"all but (\d+) frames", log.read_text()), "a warning"
            )
            wait_for_cpu(maze.pid, 0.2)
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait() == 0
    assert "of 32 MiB" in log.read_text() and "--memory-limit" in log.read_text()
    profile = Profile.parse(output.read_text())
    assert profile.where(lambda stack: "main" in stack and len(stack) > 900).total > 100
    # After the process's name and the mark come as many frames as the warning says.
    cut = profile.where(lambda stack: stack[1] == "[truncated]" and len(stack[2:]) == int(said[1]))
    assert cut.through("left").total > 100


def test_stacks_that_never_repeat_stay_within_the_limit(build, tmp_path):
    with running(build.native("maze.c")) as maze:
        agent = Agent(tmp_path, pid=maze.pid, memory_limit="32MiB", rate=2003, interval="10m")
        with agent.running():
            # So long a window ends only because it is full.
            status = agent.counts("windows", 12)
    assert 4 << 20 < status["counters"]["memory_bytes"] < 32 << 20
    assert "memory" not in findings(status)


def test_no_locked_memory_and_no_kernel_names_leave_user_stacks_whole(build):
    prefix = ["prlimit", "--memlock=0", *without("sys_resource", "ipc_lock", "syslog")]
    with running(build.native("frames.c"), "syscall") as reader:
        profile = record("--pid", reader.pid, "--duration=1s", prefix=prefix)
    profile.require(0.98, "main", "read_zeros")
    assert profile.share("read_zeros", "...", "[unknown] [k]") > 0.5
