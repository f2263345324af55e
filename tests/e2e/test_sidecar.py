"""`wick sidecar` outlives its agent's failures. tests/kubelet/ runs it in real pods."""

import contextlib
import os
import signal

from contract.client import Answer, Pyroscope
from contract.gateway import Gateway
from e2e.agents import findings
from e2e.rig import WICK, running, wait_for_cpu, wick


@contextlib.contextmanager
def as_sidecar(agent, *prefix):
    """Started as the manifest does it, with the hook that holds the application back."""
    command = ["sidecar", "--config", agent.config]
    with open(agent.folder / "log", "a") as log:
        with running(*prefix, WICK, *command, stderr=log) as agent.process:
            assert wick(*command, "--wait", "--state-dir", agent.state).returncode == 0
            yield


def reason(agent):
    status = agent.status()
    assert status["state"] == "unhealthy"
    return findings(status)["sidecar"]["message"]


def test_it_stays_up_where_nothing_can_be_sampled(agent):
    with as_sidecar(agent, "setpriv", "--bounding-set=-all"):
        assert "CAP_BPF" in reason(agent) and "not sampling" in agent.log
        agent.stop()


def test_it_outlives_a_wrong_setting_and_a_crash(agent):
    agent.configure(rate="often")
    with as_sidecar(agent, "env", f"WICK_STATE_DIR={agent.state}"):
        assert "often" in reason(agent)
        assert agent.reload(rate=199)
        agent.reaches("healthy")
        assert wick("reload", "--state-dir", agent.state).returncode == 0
        os.kill(agent.status()["pid"], signal.SIGKILL)
        agent.wait_for(lambda: "ended by signal 9" in agent.log, "the crash to be noticed")
        assert agent.reload()
        agent.reaches("healthy")
        agent.stop()


def test_its_last_window_arrives_through_a_brief_outage(agent, server):
    with Gateway(Pyroscope(server.url)) as gateway:
        gateway.rule = lambda push: gateway.forward(push) if gateway.requests[2:] else Answer(429)
        agent.configure(server=gateway.url, interval="10m")
        with as_sidecar(agent):
            assert agent.status()["state"] != "unhealthy"
            wait_for_cpu(agent.settings["pid"], 0.05)
            agent.stop()
    assert server.stored() and "not delivered" not in agent.log
