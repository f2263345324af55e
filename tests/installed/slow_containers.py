"""The image and the manifests in real Podman containers."""

import json
import re
import resource
import shutil
import urllib.request

import pytest
import yaml

from contract.client import unique_service
from e2e.rig import NEW_NAMESPACE, Profile, running, wait_for
from installed.machines import Namespaces
from installed.test_manifests import PACKAGING, manifests

IMAGE = "localhost/wick"
BASE = "localhost/debian"


@pytest.fixture(scope="module")
def node(debian, package, tmp_path_factory):
    """Podman with storage of its own, in a PID namespace that its containers take for the host."""
    folder = tmp_path_factory.mktemp("podman")
    files = min(resource.getrlimit(resource.RLIMIT_NOFILE)[1], 65536)
    (folder / "containers.conf").write_text(
        f'[containers]\ndefault_ulimits = ["nofile={files}:{files}", "nproc=4096:4096"]\n'
        'log_driver = "k8s-file"\nnetns = "host"\n'
        '[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\n'
        f'tmp_dir = "{folder}/tmp"\n[network]\nnetwork_config_dir = "{folder}/networks"\n'
    )
    (folder / "storage.conf").write_text(
        '[storage]\ndriver = "overlay"\ngraphroot = "/dev/shm/graph"\nrunroot = "/dev/shm/run"\n'
    )
    settings = {
        "TMPDIR": "/dev/shm",
        "CONTAINERS_CONF": folder / "containers.conf",
        "CONTAINERS_STORAGE_CONF": folder / "storage.conf",
    }
    context = folder / "context"
    shutil.copytree(PACKAGING, context / "packaging")
    (context / "dist").mkdir()
    shutil.copy(package, context / "dist")

    with running(*NEW_NAMESPACE, "catatonit", "-P") as first:
        host = Namespaces(first, "catatonit", "--pid", "--mount", **settings)
        # Podman's locks and images then go with the namespace.
        host.run("mount", "-t", "tmpfs", "tmpfs", "/dev/shm")
        try:
            host.run("sh", "-c", f"tar -C {debian} -c . | podman import - {BASE}")
            arguments = [f"--build-arg=BASE={BASE}", "--build-arg=PACKAGE=prebuilt"]
            recipe = context / "packaging/container/Containerfile"
            build = ["podman", "build", "--network=host", f"--tag={IMAGE}"]
            host.run(*build, *arguments, f"--file={recipe}", context)
            yield host
        finally:
            host.run("podman", "pod", "rm", "--all", "--force", "--time=0", status=None)
            host.run("podman", "rm", "--all", "--force", "--time=0", status=None)


def program_name(stem):
    """With no dash, after which the digits would be taken for a commit and left out."""
    return unique_service(stem).replace("-", "")[:15]


@pytest.fixture
def outsider(node, workload, tmp_path):
    """The name of a busy process that is in no container."""
    program = tmp_path / program_name("out")
    shutil.copy(workload, program)
    with running(*node.enter, program, 600_000):
        yield program.name


def services(node, container):
    answer = node.run("podman", "exec", container, "wick", "services", "--json", "--server=")
    return {service["name"] for service in json.loads(answer)["data"]["services"]}


def test_the_image_is_small_and_has_no_shell(node):
    size = int(node.run("podman", "image", "inspect", "--format={{.Size}}", IMAGE))
    print(f"\nthe image is {size / 2**20:.1f} MiB")
    assert size < 64 << 20
    node.run("podman", "run", "--rm", "--entrypoint=sh", IMAGE, status=127)


def test_the_sidecar_profiles_its_neighbour_and_nothing_else(
    node, outsider, workload, pyroscope, tmp_path
):
    [pod] = manifests("kubernetes/sidecar.yaml")
    # As the guide says to, since Podman would wait for an init container to end.
    pod["spec"]["containers"] += pod["spec"].pop("initContainers")
    app, sidecar = pod["spec"]["containers"]
    del sidecar["restartPolicy"]
    assert not pod["spec"].get("hostPID") and not sidecar["securityContext"].get("privileged")
    name = pod["metadata"]["name"] = unique_service("pod")
    neighbour = program_name("in")
    shutil.copy(workload, tmp_path / neighbour)
    (tmp_path / "Containerfile").write_text(f"FROM {BASE}\nCOPY {neighbour} /\nUSER 1000\n")
    node.run("podman", "build", "--tag=localhost/app", tmp_path)
    app.update(image="localhost/app", command=[f"/{neighbour}", "600000"])
    sidecar["image"] = IMAGE
    for variable in sidecar["env"]:
        if variable["name"] == "WICK_SERVER":
            variable["value"] = pyroscope.url
        # Podman has no namespaces to fill it in from.
        if variable["name"] == "WICK_POD_NAMESPACE":
            del variable["valueFrom"]
            variable["value"] = "default"
    sidecar["env"].append({"name": "WICK_INTERVAL", "value": "1s"})
    # The server is on loopback.
    pod["spec"]["hostNetwork"] = True
    (tmp_path / "pod.yaml").write_text(yaml.safe_dump(pod))
    node.run("podman", "kube", "play", tmp_path / "pod.yaml")
    try:
        wait_for(lambda: sum(pyroscope.stacks(neighbour).values()) > 1e9, "a push")
        seen = services(node, f"{name}-wick")
    finally:
        print(node.run("sh", "-c", f"podman logs {name}-wick 2>&1"))
        node.run("podman", "pod", "rm", "--force", "--time=0", name)
    Profile(pyroscope.stacks(neighbour)).require(0.9, "_start", "...", "main", "run", "checkout")
    assert {labels["instance"] for labels in pyroscope.series(neighbour)} == {name}
    # runc is in the pod for a moment, as it starts a container or runs a command.
    assert {each for each in seen if not each.startswith(("runc", "catatonit"))} == {neighbour}
    assert not pyroscope.stacks(outsider)


def test_the_compose_agent_profiles_its_host(node, outsider, pyroscope):
    agent = manifests("compose/compose.yaml")[0]["services"]["agent"]
    flags = [f"--pid={agent['pid']}", f"--read-only={agent['read_only']}"]
    for key in ("cap_drop", "cap_add", "security_opt"):
        flags += [f"--{key.replace('_', '-')}={value}" for value in agent[key]]
    settings = [f"--env=WICK_SERVER={pyroscope.url}", "--env=WICK_INTERVAL=1s"]
    # As the DaemonSet's probe does, which needs a library that is loaded late.
    settings.append("--env=WICK_METRICS_LISTEN=127.0.0.1:0")
    project = unique_service("compose")
    node.run(
        "podman",
        "run",
        "--detach",
        "--name=agent",
        *flags,
        *settings,
        f"--env=WICK_PROJECT={project}",
        IMAGE,
    )

    def hottest():
        get = ["podman", "exec", "agent", "wick", "get", "--json", f"--project={project}"]
        answer = json.loads(node.run(*get, "--focus=^checkout$", status=None))
        return "data" in answer and answer["data"]["top"][0]["name"]

    try:
        assert wait_for(hottest, "a push") == "checkout"
        log = node.run("sh", "-c", "podman logs agent 2>&1")
        with urllib.request.urlopen(re.search(r"(http://\S+)/metrics", log)[1] + "/livez") as reply:
            assert reply.status == 200
    finally:
        print(node.run("sh", "-c", "podman logs agent 2>&1"))
        node.run("podman", "rm", "--force", "--time=0", "agent")
