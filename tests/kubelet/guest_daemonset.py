"""The DaemonSet, applied through the guide's overlay, beside workloads of every kind."""

import pathlib
import stat
import urllib.request

import pytest

from kubelet.cluster import apply, ask, delete, pod_spec, pods, ready_pod, run, wait_for
from kubelet.cluster import wick, wick_log, workload
from kubelet.overlay import write_overlay


@pytest.fixture(scope="module")
def agent(node, tmp_path_factory):
    overlay = write_overlay(tmp_path_factory.mktemp("overlay"))
    run("kubectl", "apply", "--kustomize", overlay)
    pod = ready_pod("wick", "wick")
    wait_for(lambda: "sampling at" in wick_log(pod), "the agent")
    yield pod
    print("\n" + wick_log(pod))
    for kind in ("wick/daemonsets", "shop/deployments", "shop/statefulsets"):
        ask(f"apis/apps/v1/namespaces/{kind}", "DELETE")
    wait_for(lambda: not pods("wick", "wick"), "the agent to go")


@pytest.fixture(scope="module")
def shop(agent, registry, server):
    """Gives the ids of the images."""
    ids = {
        "cart": registry.push("release-1", "shop/cart:1.0"),
        "checkout": registry.push("from-git", "shop/checkout:7.2"),
        "search": registry.push("release-3", "library/search:latest"),
    }
    apply(
        workload("Deployment", "cart", pod_spec("registry.example.com/shop/cart:1.0")),
        workload("Deployment", "checkout", pod_spec("registry.example.com/shop/checkout:7.2")),
        workload("StatefulSet", "search", pod_spec("search")),
        workload("CronJob", "report", pod_spec("registry.example.com/shop/cart:1.0", "migrate")),
    )
    for name in ("cart", "checkout", "search", "report"):
        wait_for(lambda: server.series(f"shop/{name}"), f"a profile of {name}")
    delete("CronJob", "report")
    return ids


def values(server, service, label):
    return {labels.get(label) for labels in server.series(service)}


def deploys(agent, service):
    return wick(agent, "get", service, "--timeline", "--time-range=1h")["data"]["deploys"]


def test_workloads_whose_containers_are_all_called_app_have_their_own_names(agent, shop, server):
    for name in ("cart", "checkout", "search", "report"):
        wanted = dict(namespace="shop", workload=name, container="app", instance="node-1")
        for labels in server.series(f"shop/{name}"):
            assert labels.items() >= wanted.items() and labels["pod"].startswith(f"{name}-")
        function = "main.migrate" if name == "report" else "main.serve"
        assert any(function in stack for stack in server.stacks(f"shop/{name}"))
    names = [each["name"] for each in wick(agent, "services")["data"]["services"]]
    print("\nservices:", *names)
    assert {each for each in names if each.startswith("shop/")} == {
        f"shop/{name}" for name in ("cart", "checkout", "search", "report")
    }


def test_a_new_image_is_a_deploy_of_that_workload_alone(agent, shop, registry, server):
    assert values(server, "shop/cart", "version") == {"1.0"}
    registry.push("release-2", "shop/cart:1.1")
    apply(workload("Deployment", "cart", pod_spec("registry.example.com/shop/cart:1.1")))
    wait_for(lambda: len(values(server, "shop/cart", "version")) > 1, "the new pod")
    [deploy] = wait_for(lambda: deploys(agent, "shop/cart"), "the deploy")
    print("\ndeploy:", deploy)
    assert (deploy["previous_version"], deploy["version"]) == ("1.0", "1.1")
    assert values(server, "shop/cart", "version") == {"1.0", "1.1"}
    assert deploys(agent, "shop/checkout") == []


def test_an_image_with_two_tags_has_the_one_that_each_pod_asked_for(shop, registry, server):
    registry.push("from-git", "shop/checkout:7.3")
    apply(workload("Deployment", "pay", pod_spec("registry.example.com/shop/checkout:7.3")))
    assert wait_for(lambda: values(server, "shop/pay", "version"), "pay") == {"7.3"}
    assert values(server, "shop/checkout", "version") == {"7.2"}


def test_latest_is_a_deploy_when_its_image_changes_and_its_program_does_not(
    agent, shop, registry, server
):
    new = registry.push("release-4", "library/search:latest")
    ask("api/v1/namespaces/shop/pods/search-0", "DELETE")
    wait_for(lambda: len(values(server, "shop/search", "version")) > 1, "the new pod")
    [deploy] = wait_for(lambda: deploys(agent, "shop/search"), "the deploy")
    assert deploy["version"] == new
    assert values(server, "shop/search", "version") == {shop["search"], new}


def test_series_say_where_their_source_is(shop, server):
    def sources(service, version):
        # runc is in a container for a moment too, as it starts it.
        found = (each for each in server.series(service) if "shop" in each.get("own_code", ""))
        found = (each for each in found if each["version"] == version)
        return {(each.get("service_repository"), each.get("service_git_ref")) for each in found}

    commit = pathlib.Path("/opt/images/commit").read_text()
    assert sources("shop/checkout", "7.2") == {("https://github.com/acme/shop", commit)}
    # The image's label has a password.
    assert sources("shop/cart", "1.0") == {("https://github.com/acme/cart", "1" * 40)}


def test_the_agent_is_healthy_and_keeps_its_history_closed(agent, shop):
    assert wick(agent, "status")["data"]["state"] == "healthy"
    with urllib.request.urlopen(f"http://{agent['status']['podIP']}:9464/metrics") as reply:
        assert b"shop/cart" in reply.read()
    [now] = pods("wick", "wick")
    assert now["status"]["containerStatuses"][0]["restartCount"] == 0
    assert pathlib.Path("/var/lib/wick-daemonset").stat().st_mode & stat.S_IRWXO == 0
