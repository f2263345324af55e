"""`wick status`, the metrics and the health routes of a running agent."""

import pathlib
import re
import shutil
import signal
import subprocess
import sys
import time

from contract.client import Answer
from contract.gateway import Gateway
from e2e.agents import findings
from e2e.rig import REPOSITORY, WICK, running, wait_for, wick


def metrics(agent):
    code, text = agent.get("/metrics")
    assert code == 200
    pairs = (line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    return {name: float(value) for name, value in pairs}


def exit_code(agent):
    return wick("status", "--config", agent.config).returncode


def test_healthy_means_that_the_server_accepts(agent, pyroscope):
    with Gateway(pyroscope) as gateway:
        gateway.rule = lambda request: Answer(401)
        agent.configure(server=gateway.url, metrics_listen="127.0.0.1:0", service="shop")
        with agent.running():
            status = agent.reaches("unhealthy")
            assert "check the credentials" in findings(status)["server"]["message"]
            assert status["counters"]["samples"] > 0 and status["last_accepted"] is None
            assert (agent.get("/healthz")[0], agent.get("/livez")[0]) == (503, 200)
            assert metrics(agent)['wick_state{state="unhealthy"}'] == 1
            assert exit_code(agent) == 1

            gateway.rule = gateway.forward
            (service,) = agent.reaches("healthy")["services"]
            assert service["name"] == "shop" and service["last_accepted"]
            assert agent.get("/healthz")[0] == 200 and exit_code(agent) == 0
            now = metrics(agent)
            assert now['wick_service_samples_total{service_name="shop"}'] >= service["samples"]
            assert now["wick_accepted_requests_total"] > 0 < now["wick_failed_requests_total"]
            assert agent.get("/nothing")[0] == 404


def test_the_example_alerts_use_only_metrics_that_exist(agent):
    agent.configure(metrics_listen="127.0.0.1:0")
    with agent.running():
        offered = set(re.findall(r"# TYPE (\w+)", agent.get("/metrics")[1]))
    used = set(re.findall(r"wick_\w+", (REPOSITORY / "examples/alerts.yml").read_text()))
    assert len(used) > 5 and used <= offered
    manual = (REPOSITORY / "docs/reference/status.md").read_text()
    assert [name for name in offered if f"`{name}" not in manual] == []


def sleeps(agent):
    tasks = sorted(pathlib.Path(f"/proc/{agent.process.pid}").glob("task/*/status"))
    return [re.search(r"\nvoluntary_ctxt_switches:.*", task.read_text())[0] for task in tasks]


def stays_asleep(agent, seconds):
    before = sleeps(agent)
    time.sleep(seconds)
    return sleeps(agent) == before


def test_an_idle_agent_is_not_healthy_and_costs_nothing(agent):
    with running("sleep", 600) as idle:
        wait_for(lambda: "(sleep) S" in open(f"/proc/{idle.pid}/stat").read(), "sleep")
        agent.configure(pid=idle.pid)
        with agent.running():
            agent.reaches("idle")
            assert exit_code(agent) == 3
            proc = pathlib.Path(f"/proc/{agent.process.pid}")
            assert not re.search("libmicrohttpd|libcurl|libsystemd", (proc / "maps").read_text())
            assert agent.reload(interval="10m", metrics_listen="127.0.0.1:0")
            agent.wait_for(lambda: stays_asleep(agent, 1.1), "every thread to stay asleep")


def test_an_agent_sleeps_while_python_does_and_wakes_with_it(agent):
    script = "import sys\nfor _ in sys.stdin: print(sum(range(10**7)), flush=True)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with running(sys.executable, "-c", script, **pipes) as python:
        agent.configure(pid=python.pid, interval="10m")
        with agent.running():
            # By the last round no code is new, so nothing else would wake it.
            for _ in range(3):
                before = sleeps(agent)
                python.stdin.write(b"\n")
                assert python.stdout.readline()
                agent.wait_for(lambda: sleeps(agent) != before, "a sample to wake it")
                agent.wait_for(lambda: stays_asleep(agent, 1.1), "every thread to stay asleep")


def test_any_user_may_ask_unless_the_directory_forbids_it(agent, public_folder):
    agent.state = public_folder / "status-state"
    agent.configure(state_dir=agent.state, service="shop")
    command = [shutil.copy(WICK, public_folder), "status", "--state-dir", agent.state]
    with agent.running():
        agent.reaches("healthy")
        agent.state.chmod(0o755)
        done = subprocess.run(command, user=65534, capture_output=True, text=True)
        assert done.returncode == 0 and done.stdout.startswith("healthy: "), done.stderr
        assert re.search(r"%.*native +shop\n", done.stdout)
        agent.state.chmod(0o700)
        done = subprocess.run(command, user=65534, capture_output=True, text=True)
        assert done.returncode == 1 and "Permission denied" in done.stderr


def test_a_killed_agent_is_not_reported_as_running(agent):
    with agent.running():
        agent.reaches("healthy")
        agent.process.send_signal(signal.SIGKILL)
    done = wick("status", "--state-dir", agent.state)
    assert done.returncode == 1 and "no agent is running" in done.stderr
    with agent.running():
        agent.reaches("healthy")
        shutil.rmtree(agent.state, ignore_errors=True)
        agent.wait_for(lambda: exit_code(agent) == 0, "the socket to be made again")
