"""The manifests agree with the unit and the program."""

import re

import yaml

from e2e.rig import REPOSITORY, WICK
from installed.machines import output

PACKAGING = REPOSITORY / "packaging"


def manifests(name):
    return list(yaml.safe_load_all((PACKAGING / name).read_text()))


def test_every_manifest_grants_what_the_unit_does():
    unit = (PACKAGING / "systemd/wick.service").read_text()
    granted = re.findall(r"CAP_(\w+)", re.search(r"^AmbientCapabilities=.*", unit, re.M)[0])
    assert manifests("compose/compose.yaml")[0]["services"]["agent"]["cap_add"] == granted
    sidecar = manifests("kubernetes/sidecar.yaml")[0]["spec"]["containers"][1]
    [daemon] = manifests("kubernetes/daemonset.yaml")[1]["spec"]["template"]["spec"]["containers"]
    flags = output(WICK, "agent", "--help")
    version = output(WICK, "--version").split()[1]
    for container in (sidecar, daemon):
        assert container["image"] == f"wick:{version}"
        assert container["securityContext"]["capabilities"] == {"drop": ["ALL"], "add": granted}
        # The agent ignores a variable that it does not know.
        for variable in container["env"]:
            assert f"--{variable['name'].removeprefix('WICK_').lower().replace('_', '-')} " in flags


def test_the_sample_servers_apply_retention_and_keep_up_with_a_backlog():
    for path in PACKAGING / "compose/pyroscope.yaml", REPOSITORY / "pyroscope/loopback.yaml":
        settings = yaml.safe_load(path.read_text())
        assert settings["metastore"]["index"]["cleanup_interval"] == "15m"
        assert settings["server"]["grpc_server_max_concurrent_streams"] >= 400
