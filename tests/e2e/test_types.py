"""What `record`, the log, `status` and queries say of real waits, snapshots and gaps."""

import json

import pytest

from contract.client import unique_service
from e2e.agents import Agent
from e2e.go_programs import NEWEST, STRIPPED, leaker, leaking
from e2e.jvm_programs import ready
from e2e.rig import running, wick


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
