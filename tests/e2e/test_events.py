"""Crashes, OOM kills, throttling and gaps, as `wick events` tells them with default settings."""

import contextlib
import json
import os
import signal
import time

import pytest

from e2e import jvm_programs, runtimes
from e2e.incidents import PYTHON, Watched, cpu_limit, memory_limit
from e2e.rig import cgroup_mounts, in_cgroup, record, running, wick


@pytest.fixture
def watched(tmp_path, cgroup):
    made = Watched(tmp_path, cgroup(cgroup_mounts()[0]))
    with made.agent.running():
        yield made


def names(event):
    return [each["name"] for each in event["stack"]]


def test_a_crash_has_its_signal_and_whole_stack(watched, build):
    program = build.native("mishaps.c", "-pthread")
    codes = [watched.run(program, how) for how in ("fault", "handled", "abort", "thread")]
    assert codes == [-signal.SIGSEGV, 0, -signal.SIGABRT, -signal.SIGSEGV]
    fault, abort, thread = watched.events()
    assert [each["signal"] for each in (fault, abort, thread)] == ["SIGSEGV", "SIGABRT", "SIGSEGV"]
    assert names(fault)[:3] == ["read_header", "parse_order", "main"] and "_start" in names(fault)
    assert names(thread)[:2] == ["read_header", "parse_order"] and "main" not in names(thread)
    assert abort["function"]["name"] == "main"
    assert "crashed with SIGSEGV in read_header" in watched.ask().stdout


@pytest.mark.parametrize("how", ["fault", "reported"])
def test_a_crash_names_the_function_in_python(watched, how):
    assert watched.run(*PYTHON, how) == -signal.SIGSEGV
    (crash,) = watched.events()
    assert (crash["signal"], crash["function"]["name"]) == ("SIGSEGV", "read_header (mishaps.py)")
    assert [each["line"] for each in crash["stack"] if "<module>" in each["name"]] == [29]


def test_what_a_runtime_handles_or_a_user_sends_is_no_crash(watched, tmp_path):
    (tmp_path / "Nulls.java").write_text(
        "class Nulls { static int[] none; public static void main(String[] a) {"
        " for (int i = 0; i < 3000; ++i) try { none[0] = i; } catch (RuntimeException e) {} } }"
    )
    java = jvm_programs.home(runtimes.names("openjdk")[-1]) / "bin/java"
    assert watched.run(java, "Nulls.java") == 0
    for name in ("KILL", "TERM", "QUIT"):
        assert watched.run("env", "--default-signal", "sh", "-c", f"kill -{name} $$") < 0
    assert watched.events() == []
    assert "No deploy, crash" in watched.ask().stdout
    assert watched.ask("misspelt").returncode != 0


@pytest.mark.parametrize("is_native", [True, False])
def test_an_oom_kill_has_its_limit_and_cause(watched, build, cgroup, is_native):
    command = [build.native("mishaps.c", "-pthread")] if is_native else PYTHON
    limit = memory_limit(cgroup, 800 << 20)
    assert watched.run(*command, "hoard", limit=limit) == -signal.SIGKILL
    (kill,) = watched.events()
    assert (kill["kind"], kill["limit_bytes"]) == ("oom_kill", 800 << 20)
    assert "keep_receipts" in kill["function"]["name"]
    assert "keep_receipts" in kill["causes"][0]["name"]


def test_throttling_has_its_limit_and_cause(watched, cgroup):
    script = "def tally():\n while True: pass\ntally()"
    (watched.agent.folder / "busy.py").write_text(script)
    command = [PYTHON[0], watched.agent.folder / "busy.py"]
    with running(*watched.command(*command, limit=cpu_limit(cgroup, 25_000))):
        time.sleep(5)
    (event,) = watched.events()
    assert (event["kind"], event["limit_cores"]) == ("throttling", 0.25)
    assert 1 < event["throttled_seconds"] < 5
    assert "tally" in event["causes"][0]["name"]


def test_a_quota_is_told_apart_from_a_busy_cpu(cgroup):
    spin = ["taskset", "-c", max(os.sched_getaffinity(0)), "sh", "-c", "while :; do :; done"]
    with contextlib.ExitStack() as stack:
        held = stack.enter_context(running(*in_cgroup(cpu_limit(cgroup, 20_000), *spin)))
        rival = stack.enter_context(running(*spin))
        stack.enter_context(running(*spin))
        flags = ["--type", "offcpu", "--duration", "1500ms", "--pid"]
        assert record(*flags, held.pid).share("[throttled]") > 0.4
        rivals = record(*flags, rival.pid)
    assert rivals.share("[throttled]") == 0 and rivals.share("[waiting for a CPU]") > 0.9


def test_a_time_without_the_agent_is_listed(agent):
    for pause in (2, 0):
        with agent.running():
            time.sleep(1)
            agent.stop()
        time.sleep(pause)
    done = wick("events", "--config=", "--state-dir", agent.state, "--json")
    (gap,) = json.loads(done.stdout)["data"]["events"]
    assert gap["kind"] == "not_collected"
