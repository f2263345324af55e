"""Of a runtime that Wick cannot read, every answer says so. The real ones need "all" runtimes."""

import json
import shutil
import subprocess

import pytest

from e2e import runtimes
from e2e.agents import Agent, findings
from e2e.node_checks import SPLIT, in_split
from e2e.python_programs import CART
from e2e.rig import UNREAD, profile_of, running, wait_for_cpu, wick

DENO_FLAGS = "--v8-flags=--perf-basic-prof,--interpreted-frames-native-stack"


def upx(*arguments):
    program = runtimes.home("unread") / "debian/usr/bin/upx-ucl"
    subprocess.run([program, "-qq", *arguments], check=True)


def deno(*flags):
    run = [runtimes.program("unread", "deno"), "run", "--unstable-detect-cjs", "-A", *flags]
    return ["env", "DENO_NO_UPDATE_CHECK=1", *run, SPLIT, 600000]


@pytest.fixture
def packed(build, tmp_path):
    upx(shutil.copy(build.job("crunch", "-static"), tmp_path))
    return tmp_path / "crunch"


@pytest.fixture(params=["OpenJ9", *(["PyPy", "Bun", "Deno", "UPX"] if runtimes.ALL else [])])
def unread(request, build, tmp_path):
    def stand_in():
        (tmp_path / "vm.c").write_text("void J9_CreateJavaVM(void) {}")
        return [build.job("vm", "-rdynamic", tmp_path / "vm.c"), 600000]

    commands = {
        "OpenJ9": stand_in,
        "PyPy": lambda: [runtimes.program("unread", "pypy3"), CART, "split"],
        "Bun": lambda: [runtimes.program("unread", "bun"), SPLIT, 600000],
        "Deno": deno,
        "UPX": lambda: [request.getfixturevalue("packed"), 600000],
    }
    with running(*commands[request.param]()) as process:
        wait_for_cpu(process.pid, 0.3)
        yield request.param, process.pid


def test_the_doctor_names_it_and_calls_nothing_good(unread, tmp_path):
    name, pid = unread
    done = wick("doctor", "--json", "--state-dir", tmp_path, "--pid", pid, "--duration", "400ms")
    found = findings(json.loads(done.stdout)["data"])
    assert done.returncode == 1 and name in found["runtime"]["fix"]
    assert UNREAD in found["stacks"]["message"] and "names" not in found


def test_status_and_queries_say_so(unread, tmp_path):
    name, pid = unread
    agent = Agent(tmp_path, pid=pid, service="shop")
    with agent.running():
        status = agent.status_when(lambda now: now["services"], "a sample")
        agent.stop()
    (service,) = status["services"]
    assert service["incomplete_samples"] == service["samples"] and agent.log.count(name) == 1
    for frames in ("all", "own"):
        done = wick("get", "shop", "--state-dir", agent.state, "--frames", frames, "--json")
        (warning,) = json.loads(done.stdout)["data"]["metadata"]["warnings"]
        assert "a runtime that Wick cannot read" in warning


if runtimes.ALL:

    def test_the_remedy_for_deno():
        profile = profile_of(*deno(DENO_FLAGS), seconds=2)
        assert profile.share(*in_split("main")) > 0.7 and profile.share(UNREAD) < 0.2

    def test_the_remedy_for_upx(packed):
        upx("-d", packed)
        profile_of(packed, 600000).require(0.99, "main", "run", "crunch")
