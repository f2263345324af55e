"""The agent under a service manager: readiness, the watchdog and SIGHUP."""

import os
import pty
import signal
import socket
import subprocess

import pytest

from contract.client import Answer, unique_service
from contract.gateway import Gateway
from e2e.agents import findings
from e2e.rig import WICK, running, wait_for, wick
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
    return sum(pyroscope.stacks(service).values()) // (10**9 // rate)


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
                assert manager.until("READY=1")[-2].startswith("RELOADING=1\nMONOTONIC_USEC=")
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
