"""Fixtures for the guest_*.py files, which only the guest of `run` collects."""

import pathlib
import subprocess

import pytest

from contract.client import Pyroscope
from contract.stand_in import StandIn
from kubelet.cluster import apply, ask, run, wait_for
from kubelet.registry import Registry


@pytest.fixture(scope="session")
def registry():
    registry = Registry()
    registry.push("pause", "library/pause:1")
    registry.push("wick", "wick:0.1.0")
    return registry


@pytest.fixture(scope="session")
def server():
    """Where the names that dnsmasq knows lead."""
    with StandIn() as stand_in:
        listen = "--socket-property=ListenStream=10.88.0.1:4040"
        run("systemd-run", listen, "/lib/systemd/systemd-socket-proxyd", stand_in.url.split("/")[2])
        yield Pyroscope(stand_in.url)


@pytest.fixture(scope="session")
def node(registry, server):
    labels = {"pod-security.kubernetes.io/enforce": "privileged"}
    apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": labels}})
    wait_for(lambda: "KubeletReady" in ask("api/v1/nodes"), "the node")
    print("\n" + run("kubectl", "get", "nodes", "--output=wide"))


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    if report.failed:
        logs = pathlib.Path("/var/log/pods").glob("*/wick/*.log")
        subprocess.run(["kubectl", "get", "pods,events", "--all-namespaces"])
        subprocess.run(["tail", "-n30", "/dev/null", *logs])
