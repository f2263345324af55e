"""What a rule excludes is nowhere, even while Wick does not yet know who it is."""

import json
import shlex
import signal
import subprocess
import uuid

import pytest

from contract.client import unique_service
from e2e.agents import Agent
from e2e.rig import RATE, Profile, cgroup_mounts, in_cgroup, running, wait_for, wick

BUSY = "import time\nwhile time.process_time() < {}: pass\n"


def stored(agent):
    output = agent.folder / "out.folded"
    wick("get", "--config=", "--state-dir", agent.state, "-o", output)
    return Profile.parse(output.read_text() if output.exists() else "")


def services(agent):
    done = wick("services", "--config=", "--state-dir", agent.state, "--json")
    return {row["name"] for row in json.loads(done.stdout)["data"]["services"]}


def run(agent, script):
    flags = ["--config", agent.config, "--rate", RATE]
    done = wick("agent", *flags, "--", "sh", "-ec", script)
    assert done.returncode == 0, done.stderr


def describe_container(root, container, namespace):
    bundle = root / "run/containerd/io.containerd.runtime.v2.task/k8s.io" / container
    bundle.mkdir(parents=True)
    names = {"container-name": "app", "sandbox-name": "pod", "sandbox-namespace": namespace}
    annotations = {f"io.kubernetes.cri.{key}": value for key, value in names.items()}
    (bundle / "config.json").write_text(json.dumps({"annotations": annotations}))


@pytest.mark.parametrize("rule", [{"exclude": ["namespace=secret"]}, {"include": ["shop/app"]}])
def test_a_container_whose_files_come_late(build, cgroup, tmp_path, pyroscope, rule):
    mount, ids = cgroup_mounts()[0], {"shop": "a" * 64, "secret": "b" * 64}
    groups = {key: cgroup(mount, f"pod{uuid.uuid4()}", ids[key]) for key in ids}
    agent = Agent(tmp_path, cgroup=cgroup(mount), host_root=tmp_path, server=pyroscope.url, **rule)
    run = unique_service()
    agent.configure(label=[f"run={run}"], rate=RATE, type=["wall", "threads"])
    with agent.running():
        jobs = [in_cgroup(groups[key], build.job(key), 200, "/bin/sleep", 1000) for key in ids]
        with running(*jobs[0]) as kept, running(*jobs[1]) as hidden:
            for job in (kept, hidden):
                agent.wait_for(lambda: open(f"/proc/{job.pid}/comm").read() == "sleep\n", "a job")
            for namespace, container in ids.items():
                describe_container(tmp_path, container, namespace)
            status = agent.status_when(lambda status: status["services"], "a service")
            agent.counts("windows", 5)
            assert [each["name"] for each in agent.status()["services"]] == ["shop/app"], status
            agent.stop()
    assert services(agent) == {"shop/app"} and stored(agent).of("secret").total == 0
    assert stored(agent).of("shop").total == pytest.approx(200, rel=0.3)
    wait_for(lambda: pyroscope.stacks("shop/app", run=run), "the push")
    assert not any(pyroscope.stacks(name, run=run) for name in ("secret", "secret/app", "sleep"))


def test_a_pod_that_no_file_names_is_left_out_with_a_warning(build, cgroup, tmp_path):
    mount = cgroup_mounts()[0]
    pod, plain = cgroup(mount, f"pod{uuid.uuid4()}", "a" * 64), cgroup(mount, "docker", "b" * 64)
    agent = Agent(tmp_path, cgroup=cgroup(mount), host_root=tmp_path, exclude=["namespace=secret"])
    hidden, kept = build.native("pulse.c", name="hidden"), build.native("pulse.c")
    with running(*in_cgroup(pod, hidden, 1000)), running(*in_cgroup(plain, kept, 1000)):
        with agent.running():
            agent.wait_for(lambda: "a rule might exclude it" in agent.log, "the warning")
            agent.counts("samples", 10)
            agent.stop()
    assert {stack[0] for stack in stored(agent).stacks} == {"pulse"}


def test_a_script_is_left_out_from_its_first_sample_to_its_last(tmp_path):
    for name in ("kept", "secret"):
        (tmp_path / f"{name}.py").write_text(BUSY.format(0.03))
    agent = Agent(tmp_path, exclude=["secret"])
    once = f"/usr/bin/python3 {tmp_path}/kept.py; /usr/bin/python3 {tmp_path}/secret.py"
    # The link gives the excluded script's process a name that shows in its stacks.
    (tmp_path / "python3.hidden").symlink_to("/usr/bin/python3")
    once += f"; {tmp_path}/python3.hidden {tmp_path}/secret.py"
    run(agent, f"for i in 1 2 3 4 5 6 7 8 9 10; do {once}; done")
    assert services(agent) <= {"sh", "kept"}
    assert stored(agent).of("python3.hidden").total == 0
    assert stored(agent).of("python3").total > 200


def test_a_runtime_that_is_loaded_late_takes_its_start_with_it(tmp_path):
    agent = Agent(tmp_path, exclude=["runtime=jvm"], rate=None)
    done = wick("agent", "--config", agent.config, "--rate", 9973, "--", "java", "-version")
    assert done.returncode == 0 and stored(agent).of("java").total == 0


def test_a_script_that_ends_while_the_agent_is_stopped(tmp_path):
    (tmp_path / "secret.py").write_text(BUSY.format(0.2))
    script = f"read go; /usr/bin/python3 {tmp_path}/secret.py; echo done; read end"
    with running("sh", "-c", script, stdin=subprocess.PIPE, stdout=-1, bufsize=0) as shell:
        agent = Agent(tmp_path, pid=shell.pid, exclude=["secret"])
        with agent.running():
            agent.process.send_signal(signal.SIGSTOP)
            shell.stdin.write(b"go\n")
            shell.stdout.readline()
            agent.process.send_signal(signal.SIGCONT)
            agent.stop()
    assert stored(agent).of("python3").total == 0


def test_brief_processes_are_left_out_while_they_are_loaded_and_torn_down(build, tmp_path):
    secret, kept = build.job("secret"), build.job("kept")
    agent = Agent(tmp_path, exclude=[f"executable={secret}"])
    run(agent, f"for i in $(seq 300); do {secret} 0; done; {shlex.quote(str(kept))} 100")
    assert stored(agent).of("secret").total == 0
    assert stored(agent).of("kept").total == pytest.approx(100, rel=0.4)


def test_a_process_that_takes_an_excluded_name(tmp_path):
    rename = "open('/proc/self/comm', 'w').write('secret')\n"
    (tmp_path / "job.py").write_text(BUSY.format(0.1) + rename + BUSY.format(0.3))
    agent = Agent(tmp_path, exclude=["process=secret"])
    run(agent, f"/usr/bin/python3 {tmp_path}/job.py")
    assert stored(agent).of("secret").total == 0 < stored(agent).of("python3").total
