"""The manifests agree with the unit and the program."""

import re

import yaml

from e2e.rig import REPOSITORY, WICK
from e2e.runtimes import program
from installed.machines import output
from kubelet.overlay import write_overlay

PACKAGING = REPOSITORY / "packaging"


def manifests(name):
    return list(yaml.safe_load_all((PACKAGING / name).read_text()))


def test_every_manifest_grants_what_the_unit_does():
    unit = (PACKAGING / "systemd/wick.service").read_text()
    granted = re.findall(r"CAP_(\w+)", re.search(r"^AmbientCapabilities=.*", unit, re.M)[0])
    assert manifests("compose/compose.yaml")[0]["services"]["agent"]["cap_add"] == granted
    sidecar = manifests("kubernetes/sidecar.yaml")[0]["spec"]["initContainers"][0]
    [daemon] = manifests("kubernetes/daemonset.yaml")[1]["spec"]["template"]["spec"]["containers"]
    flags = output(WICK, "agent", "--help")
    version = output(WICK, "--version").split()[1]
    for container in (sidecar, daemon):
        assert container["image"] == f"wick:{version}"
        assert container["securityContext"]["capabilities"] == {"drop": ["ALL"], "add": granted}
        assert container["securityContext"]["seLinuxOptions"] == {"type": "spc_t"}
        # The agent ignores a variable that it does not know.
        for variable in container["env"]:
            assert f"--{variable['name'].removeprefix('WICK_').lower().replace('_', '-')} " in flags


def test_the_guides_overlay_sets_the_image_and_server_and_keeps_the_rest(tmp_path):
    built = output(program("kustomize", "kustomize"), "build", write_overlay(tmp_path))
    objects = {each["kind"]: each for each in yaml.safe_load_all(built)}
    pod = objects["DaemonSet"]["spec"]["template"]
    [container] = pod["spec"]["containers"]
    assert container["image"].startswith("registry.example.com/wick:")
    variables = {each["name"]: each.get("value") for each in container["env"]}
    assert variables["WICK_SERVER"] == "http://pyroscope.shop:4040"

    policy = objects["NetworkPolicy"]
    assert policy["metadata"]["namespace"] == objects["DaemonSet"]["metadata"]["namespace"]
    assert policy["spec"]["podSelector"]["matchLabels"] == pod["metadata"]["labels"]
    [rule] = policy["spec"]["ingress"]
    assert [f"0.0.0.0:{each['port']}" for each in rule["ports"]] == [
        variables["WICK_METRICS_LISTEN"]
    ]
    # An empty list or selector would admit everyone.
    assert rule["from"] and all(each["namespaceSelector"]["matchLabels"] for each in rule["from"])


def test_the_sample_servers_apply_retention_and_keep_up_with_a_backlog():
    for path in PACKAGING / "compose/pyroscope.yaml", REPOSITORY / "pyroscope/loopback.yaml":
        settings = yaml.safe_load(path.read_text())
        assert settings["metastore"]["index"]["cleanup_interval"] == "15m"
        assert settings["server"]["grpc_server_max_concurrent_streams"] >= 400
