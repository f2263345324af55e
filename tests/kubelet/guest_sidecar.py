"""The sidecar, in the pods of a Job and of Deployments."""

import pathlib

import pytest

from kubelet import cluster
from kubelet.cluster import pod_spec, pods, ask, ready_pod, run, wait_for, wick, wick_log

IMAGE = "registry.example.com/shop/tools:2.0"


@pytest.fixture(autouse=True)
def image(node, registry):
    registry.push("from-git", "shop/tools:2.0")


def start(kind, name, task="serve"):
    cluster.apply(cluster.workload(kind, name, cluster.with_sidecar(pod_spec(IMAGE, task))))


def completed_job(name):
    start("Job", name, "migrate")
    wait_for(lambda: '"Complete"' in ask(f"apis/batch/v1/namespaces/shop/jobs/{name}"), name)
    [pod] = pods(name)
    return pod


def sidecar_status(pod):
    return pod["status"]["initContainerStatuses"][0]


def seconds_in(server, service, function):
    return sum(value for stack, value in server.stacks(service).items() if function in stack) / 1e9


def test_a_job_completes_with_its_profile_pushed(server):
    pod = completed_job("migrate")
    assert sidecar_status(pod)["state"]["terminated"]["exitCode"] == 0
    seconds = seconds_in(server, "shop/migrate", "main.migrate")
    print(f"\n{wick_log(pod)}{seconds:.2f} s of the Job's 2 s were pushed")
    assert 1.4 < seconds < 2.6
    name = pod["metadata"]["name"]
    wanted = dict(namespace="shop", workload="migrate", container="app", pod=name, instance=name)
    for labels in server.series("shop/migrate"):
        assert labels.items() >= wanted.items()


def test_the_shutdown_is_profiled_and_no_other_pod_is(server):
    start("Deployment", "mail")
    pod = ready_pod("mail")
    wait_for(lambda: seconds_in(server, "shop/mail", "main.serve"), "a push")
    assert wick(pod, "status")["data"]["state"] == "healthy"
    seen = {each["name"] for each in wick(pod, "services", "--server=")["data"]["services"]}
    print("\nservices:", *seen)
    # runc is in the pod for a moment, as it starts a container or runs a command in Wick's.
    assert {each for each in seen if "runc" not in each} - {"shop/wick", "pause"} == {"shop/mail"}
    cluster.delete("Deployment", "mail")
    seconds = seconds_in(server, "shop/mail", "main.shutDown")
    print(f"{seconds:.2f} s of the shutdown's 2 s were pushed")
    assert 1.4 < seconds < 2.6


def test_an_agent_that_is_killed_comes_back_with_no_restart_of_its_container():
    start("Deployment", "chat")
    pod = ready_pod("chat")
    container = sidecar_status(pod)["containerID"].rpartition("/")[2]
    keeper = pathlib.Path(f"/run/containerd/io.containerd.runtime.v2.task/k8s.io/{container}")
    pid = (keeper / "init.pid").read_text()
    run("kill", "-KILL", pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().strip())
    wait_for(lambda: wick_log(pod).count("sampling at") == 2, "the next agent")
    [pod] = pods("chat")
    assert cluster.is_ready(pod) and sidecar_status(pod)["restartCount"] == 0
    cluster.delete("Deployment", "chat")


def test_a_node_that_cannot_be_sampled_keeps_its_pods_in_service():
    """Last, because lockdown lasts until the next boot."""
    pathlib.Path("/sys/kernel/security/lockdown").write_text("confidentiality")
    start("Deployment", "locked")
    pod = ready_pod("locked")
    assert "not sampling" in wick_log(pod)
    completed_job("locked-job")
    report = wait_for(lambda: wick(pod, "status").get("data"), "the time between two tries")
    print("\n" + wick_log(pod))
    assert report["state"] == "unhealthy" and report["findings"][0]["check"] == "sidecar"
    [pod] = pods("locked")
    assert cluster.is_ready(pod) and sidecar_status(pod)["restartCount"] == 0
