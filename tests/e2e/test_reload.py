"""The agent under a service manager: readiness, the watchdog and SIGHUP."""

import os
import pty
import signal
import socket
import subprocess

import pytest

from contract.client import Answer, unique_service
from contract.gateway import Gateway
from e2e.agents import Agent, findings
from e2e.rig import WICK, Profile, period_of, running, wait_for, wick
from e2e.services import free_port


class Manager(socket.socket):
    """The receiving end of systemd's notifications."""

    def __init__(self, address):
        super().__init__(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.bind(address.replace("@", "\0"))
        self.settimeout(60)
        self.environment = {**os.environ, "NOTIFY_SOCKET": address}

    def until(self, start):
        """The messages up to and including the next that starts so."""
        messages = []
        while not messages or not messages[-1].startswith(start):
            messages.append(self.recv(4096).decode())
        return messages


def pushed_samples(pyroscope, service, rate):
    return sum(pyroscope.stacks(service).values()) // period_of(rate)


@pytest.mark.parametrize("abstract", [False, True])
def test_the_manager_hears_of_each_step(agent, tmp_path, abstract):
    with Manager(f"@{unique_service()}" if abstract else str(tmp_path / "notify")) as manager:
        with agent.running(env={**manager.environment, "WATCHDOG_USEC": "400000"}):
            assert manager.until("READY=1") == ["READY=1"]
            assert agent.status()["pid"] == agent.process.pid
            manager.until("STATUS=healthy: ")
            manager.until("WATCHDOG=1")
            for rate in (99, "fast"):
                agent.configure(rate=rate)
                agent.process.send_signal(signal.SIGHUP)
                steps = [each for each in manager.until("READY=1") if each.startswith("RE")]
                assert len(steps) == 2 and steps[0].startswith("RELOADING=1\nMONOTONIC_USEC=")
            assert "the last reload failed" in manager.until("STATUS=")[-1]
            agent.process.terminate()
            manager.until("STOPPING=1")
            assert agent.process.wait(60) == 0


def test_an_agent_that_cannot_start_is_never_ready(tmp_path):
    with Manager(str(tmp_path / "notify")) as manager, socket.create_server(("127.0.0.1", 0)) as s:
        flags = ["--state-dir", tmp_path, "--metrics-listen", f"127.0.0.1:{s.getsockname()[1]}"]
        done = wick("agent", *flags, "--", "true", env=manager.environment)
        assert done.returncode == 1 and "cannot listen" in done.stderr
        manager.setblocking(False)
        with pytest.raises(BlockingIOError):
            manager.recv(4096)


def test_a_reload_changes_settings_and_loses_no_sample(agent, pyroscope):
    old, new = unique_service("old"), unique_service("new")
    agent.configure(server=f"http://127.0.0.1:{free_port()}", service=old)
    with agent.running():
        agent.counts("samples", 5)
        assert agent.reload(server=pyroscope.url, service=new, rate=499, interval="300ms")
        status = agent.reaches("healthy")
        assert (status["rate"], status["interval_seconds"]) == (499, 0.3)
        assert status["server"] == pyroscope.url
        agent.status_when(lambda s: len(s["services"]) == 2, "samples under the new name")
        status = agent.status_when(lambda s: s["counters"]["pending_windows"] == 0, "the backlog")
        taken = {each["name"]: each["samples"] for each in status["services"]}
        wait_for(lambda: pushed_samples(pyroscope, new, 499) >= taken[new], "the new name")
        wait_for(lambda: pushed_samples(pyroscope, old, 199) == taken[old], "the old name")
    windows = agent.windows()
    # The two clocks of a window are read microseconds apart.
    assert all(start <= end + 50e6 for (_, end), (start, _) in zip(windows, windows[1:]))


@pytest.mark.parametrize("setting", ["rate", "service"])
def test_reloads_count_each_moment_once(tmp_path, setting):
    with running("sleep", "1000") as sleeper:
        agent = Agent(tmp_path, pid=sleeper.pid, interval="2s", type=["wall", "memory-growth"])
        with agent.running():
            for value in (97, 99, 97, 99):
                assert agent.reload(**{setting: value if setting == "rate" else f"s{value}"})
            agent.stop()
    windows = agent.windows()
    assert all(abs(start - end) < 1e6 for (_, end), (start, _) in zip(windows, windows[1:]))
    # Its clock starts once the agent has attached its probes.
    assert -0.5e9 < agent.total("--type=wall") - (windows[-1][1] - windows[0][0]) < 1e6


def test_the_new_sampler_is_drained_while_the_old_windows_wait(build, tmp_path):
    with running("sh", "-c", f"read go; {build.job('serve')} 500; read end", stdin=-1) as shell:
        agent = Agent(tmp_path, pid=shell.pid, log_level="debug")
        with agent.running():
            agent.counts("windows", 1)
            with agent.reporter_held():
                agent.configure(rate=997)
                agent.process.send_signal(signal.SIGHUP)
                agent.wait_for(lambda: agent.log.count("finished late"), "the old sampler's end")
                shell.stdin.write(b"go\n")
                shell.stdin.flush()
                children = f"/proc/{shell.pid}/task/{shell.pid}/children"
                agent.wait_for(lambda: open(children).read(), "the job")
                agent.wait_for(lambda: not open(children).read(), "its end")
            agent.stop()
    # Its tables were built while it ran, since its stacks are whole.
    output = tmp_path / "out.folded"
    wick("get", "--config=", "--state-dir", agent.state, "-o", output)
    Profile.parse(output.read_text()).of("serve").require(0.9, "main", "run", "serve")
    assert agent.total() == pytest.approx(0.5e9, rel=0.2)


def test_memory_in_use_outlasts_a_reload(build, tmp_path):
    def kept_lately():
        agent.counts("windows", 2)
        since = agent.windows()[-1][0] / 1e9
        flags = ["--type=inuse", "--focus=^keep$", f"--from={int(since) + 1}"]
        return agent.wait_for(lambda: agent.query(*flags).get("data"), "a level")["metadata"][
            "total"
        ]

    with running(build.native("steady.c"), stdin=subprocess.PIPE, bufsize=0) as workload:
        agent = Agent(tmp_path, pid=workload.pid, type=["alloc", "inuse"])
        with agent.running():
            agent.wait_for(lambda: "data" in agent.query("--type=alloc"), "the probes")
            workload.stdin.write(b"\n")
            agent.wait_for(
                lambda: "data" in agent.query("--type=inuse", "--focus=^keep$"), "a block"
            )
            assert agent.reload(label=["zone=b"], rate=99, interval="300ms")
            assert kept_lately() == 8 << 20


def test_wick_reload_fails_unless_the_agent_took_the_file(agent):
    def reload(**changes):
        agent.configure(**changes)
        return wick("reload", "--config", agent.config)

    assert "no agent is running" in reload().stderr
    with agent.running(), socket.create_server(("127.0.0.1", 0)) as taken:
        assert reload(rate=99).returncode == 0 and agent.status()["rate"] == 99
        for key, value, complaint in [
            ("exclude", ["*"], "not a regular expression"),
            ("exclud", ["a"], "unknown key"),
            ("metrics_listen", f"127.0.0.1:{taken.getsockname()[1]}", "cannot listen"),
        ]:
            done = reload(**{key: value})
            assert done.returncode == 2 and complaint in done.stderr
            assert reload(**{key: None}).returncode == 0


def test_wick_reload_leaves_a_command_alone(tmp_path):
    with running(WICK, "agent", "--state-dir", tmp_path, "--", "sleep", "1000") as process:
        wait_for((tmp_path / "status.sock").exists, "the start")
        done = wick("reload", "--state-dir", tmp_path)
        assert done.returncode == 2 and "runs a command" in done.stderr
        assert process.poll() is None


def test_bad_settings_leave_the_old_ones_running(agent, tmp_path):
    with agent.running(), socket.create_server(("127.0.0.1", 0)) as taken:
        good = dict(agent.settings)
        for change, complaint in [
            ({"intervall": "1s"}, "unknown key"),
            ({"server": "ftp://127.0.0.1"}, "http"),
            ({"server": "https://127.0.0.1:1", "ca_file": tmp_path / "none"}, "none"),
            ({"pid": None, "cgroup": "/no/such/cgroup"}, "cgroup"),
            ({"btf": agent.config}, "BPF"),
            ({"metrics_listen": f"127.0.0.1:{taken.getsockname()[1]}"}, "cannot listen"),
            ({"state_dir": tmp_path / "elsewhere"}, "restart"),
        ]:
            agent.settings = dict(good)
            assert not agent.reload(rate=7, **change)
            status = agent.status_when(lambda s: "reload" in findings(s), "the finding")
            assert complaint in agent.log.splitlines()[-1] and status["rate"] == good["rate"]
        agent.config.unlink()
        assert not agent.reload()
        assert agent.counts("samples", 3)["state"] == "healthy"
        agent.settings = good
        assert agent.reload(rate=99)
        assert "reload" not in findings(agent.status())


def test_a_reload_cuts_off_no_push_and_can_remove_the_server(agent, pyroscope):
    with Gateway(pyroscope) as gateway:
        gateway.rule = lambda request: gateway.closing.wait() and Answer(200)
        agent.configure(server=gateway.url)
        with agent.running():
            agent.wait_for(lambda: gateway.requests, "a push")
            assert agent.reload(label=["zone=b"])
            assert len(gateway.requests) == 1
            gateway.closing.set()
            assert agent.counts("accepted_requests", 2)["counters"]["failed_requests"] == 0
            assert agent.reload(server=None)
            assert "no server" in agent.reaches("healthy")["summary"]
        assert len({request.body for request in gateway.requests}) == len(gateway.requests)


def test_reloads_leak_nothing(agent):
    def holdings():
        agent.counts("windows", 1)
        proc = f"/proc/{agent.process.pid}"
        targets = subprocess.getoutput(f"readlink {proc}/fd/*").split()
        children = subprocess.getoutput(f"cat {proc}/task/*/children").split()
        return sorted(each for each in targets if "anon_inode" in each), len(children)

    with agent.running():
        agent.reaches("healthy")
        before = holdings()
        for _ in range(3):
            assert agent.reload()
        agent.wait_for(lambda: holdings() == before, f"the agent to hold only {before}")


def test_with_a_command_sighup_is_the_commands(tmp_path):
    script = "trap 'exit 9' HUP; echo started; while sleep 0.1; do :; done"
    command = [WICK, "agent", "--state-dir", tmp_path, "--", "sh", "-c", script]
    with running(*command, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"started\n"
        process.send_signal(signal.SIGHUP)
        assert process.wait(60) == 9


def test_a_terminal_that_hangs_up_stops_the_agent(agent):
    ours, theirs = pty.openpty()
    with running(WICK, "agent", "--config", agent.config, stderr=theirs) as process:
        os.close(theirs)
        assert b"sampling at" in os.read(ours, 4096)
        os.close(ours)
        process.send_signal(signal.SIGHUP)
        assert process.wait(60) == 0
    assert agent.windows()
