"""The guest's cluster, as the tests inside the guest see it."""

import copy
import json
import ssl
import subprocess
import time
import urllib.request

import yaml

from kubelet.overlay import MANIFESTS


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wait_for(condition, what):
    """Asks seldom, because each question costs the emulator."""
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(2)
    return result


def ask(path, method="GET", body=None):
    """Far cheaper than kubectl."""
    headers = {"Authorization": "Bearer admin", "Content-Type": "application/apply-patch+yaml"}
    request = urllib.request.Request(f"https://localhost:6443/{path}", body, headers, method=method)
    tls = ssl.create_default_context(cafile="/opt/cert.pem")
    with urllib.request.urlopen(request, context=tls) as reply:
        return reply.read().decode()


def path_of(item):
    group, names = item["apiVersion"], item["metadata"]
    within = f"namespaces/{names['namespace']}/" if "namespace" in names else ""
    api = "apis" if "/" in group else "api"
    return f"{api}/{group}/{within}{item['kind'].lower()}s/{names['name']}"


def apply(*items):
    for item in items:
        ask(f"{path_of(item)}?fieldManager=test", "PATCH", json.dumps(item).encode())


def delete(kind, name):
    ask(path_of(workload(kind, name, {})), "DELETE")
    wait_for(lambda: not pods(name), f"the pods of {name} to go")


def pods(name, namespace="shop"):
    selector = f"labelSelector=app.kubernetes.io/name={name}"
    return json.loads(ask(f"api/v1/namespaces/{namespace}/pods?{selector}"))["items"]


def is_ready(pod):
    conditions = {each["type"]: each["status"] for each in pod["status"].get("conditions", [])}
    return conditions.get("Ready") == "True"


def ready_pod(name, namespace="shop"):
    return wait_for(lambda: list(filter(is_ready, pods(name, namespace))), f"{name} to be ready")[0]


def wick_log(pod):
    path = "api/v1/namespaces/{namespace}/pods/{name}/log?container=wick"
    return ask(path.format(**pod["metadata"]))


def wick(pod, *arguments):
    """The JSON answer of a command in the pod's container `wick`."""
    where = ["--namespace", pod["metadata"]["namespace"], pod["metadata"]["name"], "-c", "wick"]
    command = ["kubectl", "exec", *where, "--", "wick", *arguments, "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


def pod_spec(image, task="serve"):
    return {"containers": [{"name": "app", "image": image, "args": [task]}]}


def with_sidecar(spec):
    """As the guide says to. Only the image is the user's to set."""
    shipped = yaml.safe_load((MANIFESTS / "sidecar.yaml").read_text())["spec"]
    shipped["initContainers"][0]["image"] = "registry.example.com/wick:0.1.0"
    return shipped | spec


def workload(kind, name, spec):
    labels = {"app.kubernetes.io/name": name}
    body = {"template": {"metadata": {"labels": labels}, "spec": copy.deepcopy(spec)}}
    if kind.endswith("Job"):
        body["template"]["spec"]["restartPolicy"] = "Never"
    else:
        body["selector"] = {"matchLabels": dict(labels)}
    if kind == "CronJob":
        body = {"schedule": "* * * * *", "jobTemplate": {"spec": body}}
    return {
        "apiVersion": "batch/v1" if kind.endswith("Job") else "apps/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": "shop"},
        "spec": body,
    }
