"""What `record`, the log, `status` and queries say of real waits, snapshots and gaps."""

import json
import re
import subprocess

import pytest

from contract.client import unique_service
from e2e.agents import Agent
from e2e.go_programs import NEWEST, STRIPPED, leaker, leaking
from e2e.jvm_programs import ready
from e2e.rig import NEW_NAMESPACE, WICK, record, running, wick


def test_record_shows_the_last_snapshot_of_a_command_that_has_ended(build, tmp_path):
    output = tmp_path / "goroutines.pb.gz"
    script = f"exec {leaker(build)} strand=300 sleep=2500 </dev/null >/dev/null"
    done = wick("record", "--type", "threads", "-o", output, "--", "sh", "-c", script)
    assert done.returncode == 0, done.stderr
    data = json.loads(wick("get", "--file", output, "--json").stdout)["data"]
    assert data["metadata"]["level"] and data["top"][0]["self"] == 300


def test_record_names_the_function_that_waits_and_can_hide_idle_threads(build):
    with ready(build.native("waits.cpp", compiler="g++"), "lock") as process:
        done = wick("record", "--type=wall", "--hide-idle", "--duration=1s", "--pid", process.pid)
    callers = done.stdout.split("own caller")[1].splitlines()
    assert callers[2].endswith("  update_ledger"), done.stdout
    assert "[idle]" not in done.stdout and "cores" not in done.stdout


def test_a_type_that_cannot_work_is_records_error(build):
    program = build.go(NEWEST, "go", STRIPPED)
    script = f"{program} allocate & sleep 1.5; kill $!"
    done = wick("record", "--type", "contention", "--", "sh", "-c", script)
    assert done.returncode == 3 and "error: contention cannot be collected" in done.stderr


def test_a_gap_is_logged_once_and_shown_by_status_and_queries(build, tmp_path):
    with running(build.go(NEWEST, "go", STRIPPED), "allocate") as process:
        agent = Agent(tmp_path, pid=process.pid, service="api", type=["inuse"])
        with agent.running():
            status = agent.status_when(
                lambda now: any(each["gaps"] for each in now["services"]), "the gap"
            )
            agent.counts("windows", 3)
            text = wick("status", "--state-dir", agent.state).stdout
            agent.stop()
    (gap,) = status["services"][0]["gaps"]
    sentence = f'inuse cannot be collected from "api": {gap["reason"]}'
    assert "heap sampling" in sentence and sentence in text and agent.log.count(sentence) == 1
    done = wick("get", "api", "--type=inuse", "--json", "--state-dir", agent.state)
    error = json.loads(done.stdout)["error"]
    assert (error["message"], error["details"]) == (sentence, {"reason": "type_unavailable"})


def test_a_real_level_reads_the_same_from_history_and_the_server(build, tmp_path, pyroscope):
    service = unique_service()
    with leaking(leaker(build)) as program:
        program.do("strand=200")
        agent = Agent(tmp_path, pid=program.pid, type=["threads"], interval="1s")
        agent.configure(server=pyroscope.url, service=service)
        with agent.running():
            agent.counts("windows", 1)
            assert agent.reload(interval="300ms")
            agent.counts("windows", 3)
            agent.stop()
    for source in ["--state-dir", agent.state], ["--server", pyroscope.url]:
        done = wick("get", service, "--type=threads", "--json", *source)
        assert json.loads(done.stdout)["data"]["top"][0]["self"] == pytest.approx(200)


def test_record_counts_by_line_and_shows_as_many_rows_as_asked(build):
    with running(build.job("busy", "-g"), 600000) as process:
        done = wick("record", "--pid", process.pid, "--duration=300ms", "--lines", "--top=1")
    assert "Top 1 by" in done.stdout and re.search(r"\.[ch]:\d+\n", done.stdout), done.stdout


def test_a_scripts_helpers_are_no_services_for_touching_memory(build, tmp_path):
    script = "while :; do env dirname /; /usr/bin/dd if=/dev/zero bs=30M count=1; sleep 0.1; done"
    with running("sh", "-c", script, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as shell:
        agent = Agent(tmp_path, pid=shell.pid, type=["memory-growth"], interval="1s")
        with agent.running():
            agent.counts("windows", 2)
            agent.stop()
    done = wick("services", "--type=memory-growth", "--json", "--state-dir", agent.state)
    names = {row["name"] for row in json.loads(done.stdout)["data"]["services"]}
    assert "dd" in names and not names & {"env", "dirname"}


def test_an_agent_with_no_scope_says_once_that_it_follows_no_malloc(tmp_path):
    flags = "--config= --type=alloc --type=inuse --interval=1s"
    agent = f"{WICK} agent --state-dir={tmp_path} {flags}"
    script = f"(sleep 2.5; yes >/dev/null) & timeout 4 {agent}"
    done = subprocess.run(
        [*NEW_NAMESPACE, "bash", "-c", script], capture_output=True, text=True, timeout=60
    )
    (warning,) = [line for line in done.stderr.splitlines() if "cannot be collected" in line]
    assert "alloc and inuse" in warning


def test_pools_of_python_are_idle_in_every_type():
    code = """if True:
        import concurrent.futures, multiprocessing, time
        pool, executor = multiprocessing.Pool(2), concurrent.futures.ProcessPoolExecutor(2)
        executor.submit(int).result()
        print("ready", flush=True)
        time.sleep(600)"""
    with ready("/usr/bin/python3", "-c", code) as process:
        for kind in "wall", "threads":
            profile = record("--type", kind, "--pid", process.pid, "--duration=500ms")
            busy = profile.where(lambda stack: stack[-1] != "[idle]")
            assert profile.share("[idle]") > 0.8 and busy.share("clock_nanosleep") > 0.7, busy


def test_time_in_a_probe_is_marked_as_the_profilers():
    code = """if True:
        import os
        (theirs, to_them), (ours, to_us) = os.pipe(), os.pipe()
        if os.fork():
            print("ready", flush=True)
            os.write(to_them, b"!")
            theirs, to_us = ours, to_them
        while True:
            os.write(to_us, os.read(theirs, 1))"""
    with ready("/usr/bin/python3", "-c", code) as process:
        profile = record("--type=wall", "--pid", process.pid, "--duration=1s", rate=4999)
    assert profile.share("[profiler]") > 0
    assert not any("bpf_prog_wick" in frame for stack in profile.stacks for frame in stack)
