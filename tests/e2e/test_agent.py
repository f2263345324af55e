"""The agent from end to end: samples, labels, history and the server."""

import json
import os
import re
import signal
import socket
import subprocess

import pytest

from contract.client import unique_service
from e2e.builds import toolchains
from e2e.rig import BUILD, RATE, REPOSITORY, WICK, Profile, cgroup_mounts, in_cgroup
from e2e.rig import running, period_of, wait_for, wait_for_cpu, wick
from e2e.services import free_port
from web.browser import run_specs

PERIOD = period_of(RATE)


def agent(state, *arguments):
    done = wick("agent", "--state-dir", state, "--rate", RATE, "--interval", "500ms", *arguments)
    assert done.returncode == 0, done.stderr
    return done


def history(state, *query):
    output = state.parent / "history.folded"
    done = wick("get", "--state-dir", state, "-o", output, *query)
    assert done.returncode == 0, done.stderr
    return Profile.parse(output.read_text())


def assert_server_matches(pyroscope, service, local):
    def pushed():
        stacks = pyroscope.stacks(service)
        return stacks if sum(stacks.values()) >= local.total * PERIOD else None

    # A folded file cannot hold the semicolon of Rust's [T; N].
    remote = Profile({})
    for stack, value in wait_for(pushed, "the server to have everything").items():
        remote.stacks[tuple(name.replace(";", ":") for name in stack)] += value
    assert remote.stacks == {stack: count * PERIOD for stack, count in local.stacks.items()}


@pytest.mark.parametrize("protocol", ["push", "ingest"])
def test_the_server_has_the_same_stacks_and_totals_as_history(build, pyroscope, tmp_path, protocol):
    programs = [
        f"{build.native('table.cpp', '-g', compiler='g++')}",
        f"{build.native('frames.c')} deep 5000",
        f"{build.go(toolchains('go')[-1], 'go_http')}",
        f"{build.rust(toolchains('rustc')[0], '-g')}",
    ]
    script = " ".join(f"timeout 2 {program} &" for program in programs) + " wait"
    service, state = unique_service("e2e"), tmp_path / "state"
    server = ["--server", pyroscope.url, "--protocol", protocol]
    agent(state, *server, "--service", service, "--", "sh", "-c", script)
    # Whatever the last 5 s did not get through goes at the next start.
    with running(WICK, "agent", "--state-dir", state, *server, "--", "sleep", 600):
        local = history(state, service)
        assert {"table", "frames", "go_http", "orders"} <= {stack[0] for stack in local.stacks}
        assert_server_matches(pyroscope, service, local)
    print(f"\n{protocol}: {len(local.stacks)} stacks and {local.total} samples are the same")


def test_sigterm_flushes_the_last_window(build, pyroscope, tmp_path):
    service, state = unique_service("e2e"), tmp_path / "state"
    with running(build.job("busy"), 600000) as job:
        flags = ["--state-dir", state, "--rate", RATE, "--interval", "10m", "--pid", job.pid]
        flags += ["--server", pyroscope.url, "--service", service]
        with running(WICK, "agent", *flags, stderr=subprocess.PIPE) as process:
            assert b"sampling at" in process.stderr.readline()
            wait_for_cpu(job.pid, 0.3)
            process.send_signal(signal.SIGTERM)
            assert process.wait(60) == 0
        assert job.poll() is None
    history(state).require(0.97, "main", "run", "busy")
    assert_server_matches(pyroscope, service, history(state))


def test_what_an_outage_held_back_arrives_later_and_no_secret_is_logged(build, pyroscope, tmp_path):
    service, state = unique_service("e2e"), tmp_path / "state"
    down = f"http://user:hunter2@127.0.0.1:{free_port()}"
    flags = ["--server", down, "--log-level", "debug", "--service", service]
    log = agent(state, *flags, "--", build.job("held"), 600).stderr
    assert "127.0.0.1" in log and "hunter2" not in log
    with running(
        WICK, "agent", "--state-dir", state, "--server", pyroscope.url, "--", "sleep", 600
    ):
        assert_server_matches(pyroscope, service, history(state, service))


@pytest.mark.parametrize("mount", cgroup_mounts())
def test_the_unit_or_else_the_executable_names_the_service(build, cgroup, tmp_path, mount):
    link = tmp_path / "a-name-longer-than-the-kernel-keeps"
    link.symlink_to(build.job("target"))
    unit = in_cgroup(cgroup(mount, "system.slice", "billing.service", "sub"), link, "200")
    scope = in_cgroup(cgroup(mount, "user@0.service", "app.slice", "shell.scope"), link, "200")
    state = tmp_path / "state"
    agent(state, "--label", "zone=a", "--", *unit)
    agent(state, "--", *scope)
    labels = ["unit=billing.service", "zone=a", f"instance={socket.gethostname()}"]
    history(state, "billing", *(f"--label={each}" for each in labels)).require(0.9, "target")
    history(state, link.name).require(0.9, "target")


def test_a_new_build_is_a_new_version(build, pyroscope, tmp_path):
    service = unique_service("e2e")
    flags = ["--server", pyroscope.url, "--service", service]
    programs = {"old": build.job("old"), "new": build.job("new", "-O1")}
    agent(tmp_path, *flags, "--", programs["old"], 200, programs["new"], 200)
    for name, program in programs.items():
        notes = subprocess.check_output(["readelf", "-n", program], text=True)
        version = notes.split("Build ID: ")[1][:12]
        stacks = wait_for(lambda: pyroscope.stacks(service, version=version), f"{name}'s version")
        assert Profile(stacks).share("run", name) > 0.9


def test_a_name_that_is_not_text_is_repaired(build, tmp_path):
    link = os.fsencode(tmp_path) + b"/bad\xff\x1b[2J;\n"
    os.symlink(build.job("named"), link)
    agent(tmp_path / "state", "--", os.fsdecode(link), 200)
    done = wick("get", "--state-dir", tmp_path / "state", "--top", 1000)
    assert "bad\ufffd" in done.stdout and "\x1b" not in done.stdout
    assert json.loads(wick("get", "--state-dir", tmp_path / "state", "--json").stdout)["data"][
        "top"
    ]


def test_the_quickstart_prints_pushes_and_serves_its_services(pyroscope, cgroup, tmp_path):
    run = unique_service()
    command = [REPOSITORY / "examples/quickstart", "--server", pyroscope.url, f"--label=run={run}"]
    done = subprocess.run(
        in_cgroup(cgroup(cgroup_mounts()[0], "login.scope"), *command),
        env={**os.environ, "WICK_BUILD_DIR": str(BUILD), "DEMO_SECONDS": "8"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    link, server = re.search(r"The page: (\S+)\n.* kill (\d+)", done.stdout).groups()
    try:
        page = {"link": link, "urls": [link.split("?")[0]], "folder": str(tmp_path)}
        run_specs(page, "quickstart.spec.js")
    finally:
        os.kill(int(server), signal.SIGTERM)
    assert "blur" in done.stdout and "compress/flate" in done.stdout
    local = history(BUILD / "demo/history", "--label", f"run={run}")
    for chain in [("main", "shop::handle_request"), ("checkout::main",), ("main.listOrders",)]:
        assert local.share(*chain) > 0
    assert wait_for(
        lambda: Profile(pyroscope.stacks("thumbnails", run=run)).through("blur").total, "it"
    )
