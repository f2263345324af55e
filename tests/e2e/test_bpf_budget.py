"""The BPF programs keep room in the verifier, and an absent runtime takes none of its time."""

import pathlib
import re
import subprocess

import pytest

from e2e import bpf_budget, jvm_programs, node_programs
from e2e.agents import Agent
from e2e.languages import cart_command
from e2e.python_programs import FOLDER
from e2e.rig import BUILD, REPOSITORY, Profile, running, wick

# The kernel allows 8 calls and 512 bytes. docs/internals/bpf-budget.md says what the rest is for.
MOST_CALLS = 6
MOST_STACK_BYTES = 416
OBJECTS = sorted(path.name.removesuffix(".bpf.c") for path in REPOSITORY.glob("bpf/*.bpf.c"))
OBJECTS.remove("shared_timers")  # which calls no function


def built_for_arm64(name, folder):
    output = folder / f"{name}.bpf.o"
    command = ["clang-19", "-target", "bpf", "-mcpu=v2", "-O2", "-g", "-D__TARGET_ARCH_arm64"]
    command += [f"-I{REPOSITORY}/bpf", f"-I{REPOSITORY}/include", f"-I{BUILD}/exports/runtime"]
    command += ["-isystem/usr/aarch64-linux-gnu/include", "-Wall", "-Werror", "-o", output]
    subprocess.run([*command, "-c", REPOSITORY / f"bpf/{name}.bpf.c"], check=True)
    return output


@pytest.mark.parametrize("name", OBJECTS)
@pytest.mark.parametrize("processor", ["host", "arm64"])
def test_calls_and_stack_stay_within_the_budget(tmp_path, processor, name):
    path = BUILD / f"bpf/{name}.bpf.o" if processor == "host" else built_for_arm64(name, tmp_path)
    longest, largest = bpf_budget.worst_chains(bpf_budget.read_functions(path))
    # Every object reads a file's path, so less than this means that calls were missed.
    assert 4 <= len(longest) <= MOST_CALLS, bpf_budget.describe(longest)
    assert 192 <= bpf_budget.stack_of(largest) <= MOST_STACK_BYTES, bpf_budget.describe(largest)


def verified_instructions(agent):
    """Of the timer's program, or None while the agent has two."""
    counts = []
    for path in pathlib.Path(f"/proc/{agent.process.pid}/fdinfo").iterdir():
        try:
            counts += re.findall(r"(?s)prog_type:\t7\n.*verified_insns:\t(\d+)", path.read_text())
        except OSError:
            continue
    return int(counts[0]) if len(counts) == 1 else None


def stored(agent, kind):
    output = agent.folder / f"{kind}.folded"
    wick("get", "--config=", "--state-dir", agent.state, "--type", kind, "-o", output)
    return Profile.parse(output.read_text() if output.exists() else "")


def is_common(frame, profile):
    return profile.through(frame).total > profile.total / 4


def python_workload():
    frames = {"cpu": "compute", "offcpu": "rest", "memory-growth": "grow"}
    command = ["/usr/bin/python3", FOLDER / "rounds.py"]
    return command, {kind: f"{name} (rounds.py)" for kind, name in frames.items()}


def node_workload():
    node = node_programs.executable(node_programs.builds()[0])
    return [node, node_programs.SCRIPTS / "split.js"], {"cpu": "heavy (split.js)"}


def java_workload():
    return jvm_programs.java(jvm_programs.JDKS[0], "com.shop.Shop"), {"cpu": "com.shop.Cart.total"}


def php_workload():
    return [*cart_command("php-8.4"), "split"], {"cpu": "App\\Cart::total (Cart.php)"}


@pytest.mark.parametrize("workload", [python_workload, node_workload, java_workload, php_workload])
def test_a_runtime_that_starts_after_the_agent_gets_its_walker(tmp_path, workload):
    command, frames = workload()
    with running("sh", "-c", 'read _; exec "$@"', "sh", *command, stdin=subprocess.PIPE) as shell:
        # At this rate the kernel has the budget to hand over every walk, however long it takes.
        agent = Agent(tmp_path, pid=shell.pid, rate=97, type=list(frames))
        # As on a host that has no interpreter installed.
        with agent.running(env={"PATH": str(tmp_path)}):
            without = verified_instructions(agent)
            shell.stdin.close()
            agent.wait_for(lambda: (verified_instructions(agent) or 0) > without, "the walker")
            for kind, frame in frames.items():
                agent.wait_for(lambda: is_common(frame, stored(agent, kind)), f"{frame} in {kind}")
            agent.wait_for(lambda: stored(agent, "cpu").total >= 100, "enough samples")
            agent.stop()
    cpu = stored(agent, "cpu")
    assert cpu.through("[incomplete: table not ready]").total == 0, cpu
    assert "lost" not in agent.log and "walker" not in agent.log
