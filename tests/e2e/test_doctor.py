"""`wick doctor` names what is wrong, and only that."""

import json
import os
import pathlib
import re
import subprocess

import pytest

from contract.client import Answer
from contract.gateway import Gateway, Identity
from e2e.agents import findings
from e2e.builds import toolchains
from e2e.rig import profile_of, running, wait_for, wait_for_cpu, wick
from e2e.services import free_port

CAPABILITIES = ["bpf", "perfmon", "sys_ptrace", "dac_read_search", "checkpoint_restore", "syslog"]
# Where the kernel demands it, it is granted too, and then stands in for three of the others.
NEEDS_ADMIN = int(open("/proc/sys/kernel/perf_event_paranoid").read()) > 2


@pytest.fixture
def doctor(tmp_path):
    def examine(*arguments, **options):
        flags = ["--json", "--state-dir", tmp_path / "state"]
        done = wick("doctor", *flags, *arguments, **options)
        report = json.loads(done.stdout)["data"]
        assert done.returncode == (0 if report["ok"] else 1)
        assert all(each["fix"] for each in report["findings"] if each["severity"] != "ok")
        return findings(report)

    return examine


def complaints(found):
    """Apart from the agent, which is not running, and this machine's free space."""
    troubles = {check for check, each in found.items() if each["severity"] != "ok"}
    return troubles - {"agent", "history"}


def only(*capabilities):
    granted = "".join(f",+{name}" for name in capabilities) + ",+sys_admin" * NEEDS_ADMIN
    return ("setpriv", f"--bounding-set=-all{granted}")


def test_a_good_host_passes_and_is_left_as_it_was(doctor, tmp_path):
    found = doctor(prefix=only(*CAPABILITIES))
    assert complaints(found) == set()
    assert "took" in found["sampling"]["message"] and not (tmp_path / "state").exists()


@pytest.mark.parametrize("dropped", CAPABILITIES)
def test_each_missing_capability_is_named(doctor, dropped):
    found = doctor(prefix=only(*(name for name in CAPABILITIES if name != dropped)))
    named = {
        name
        for name in CAPABILITIES
        if found[f"cap_{name}"]["message"] != f"CAP_{name.upper()} is granted"
    }
    finding = found[f"cap_{dropped}"]
    assert named == {dropped} and f"CAP_{dropped.upper()}" in finding["message"]
    if not NEEDS_ADMIN:
        assert finding["severity"] == ("problem" if dropped in ("bpf", "perfmon") else "warning")


def test_a_broader_capability_stands_in(doctor):
    found = doctor(prefix=("setpriv", "--bounding-set=-bpf"))
    assert complaints(found) == set() and "CAP_SYS_ADMIN stands in" in found["cap_bpf"]["message"]


def test_only_a_trial_shows_that_capabilities_do_not_count(doctor):
    sampling = doctor(prefix=("unshare", "--user", "--map-root-user"))["sampling"]
    assert sampling["severity"] == "problem" and "host's user namespace" in sampling["fix"]


def posing_as(build, release):
    shim = build.native("fake_host.c", "-shared", "-fPIC")
    return {"env": {**os.environ, "LD_PRELOAD": str(shim), "FAKE_RELEASE": release}}


def test_a_kernel_that_can_freeze_is_refused_unless_allowed(doctor, agent, build):
    # Without CAP_SYSLOG the kernel's code cannot be found, so only its version counts.
    unsafe = posing_as(build, "6.2.0-39-generic") | {
        "prefix": ("setpriv", "--bounding-set=-syslog")
    }
    found = doctor(**unsafe)
    assert found["kernel"]["severity"] == "problem" and "sampling" not in found
    for command in (["record", "--", "true"], ["agent", "--config", agent.config]):
        done = wick(*command, **unsafe)
        assert done.returncode == 1 and "--allow-unsafe-kernel" in done.stderr
    agent.configure(allow_unsafe_kernel=True)
    with agent.running(**unsafe):
        assert "freeze" in findings(agent.reaches("healthy"))["kernel"]["message"]


@pytest.mark.parametrize("release", ["6.2.0-39-generic", "5.14.0-503.el9.x86_64"])
def test_a_vendors_kernel_whose_code_has_the_fix_is_accepted(doctor, build, release):
    found = doctor(**posing_as(build, release))
    assert found["kernel"]["severity"] == found["sampling"]["severity"] == "ok"


def test_an_old_kernel_is_called_old_unless_it_has_backports(doctor, build, tmp_path):
    old = posing_as(build, "5.4.0-216-generic")
    found = doctor(**old)
    assert found["kernel"]["severity"] == "warning" and found["sampling"]["severity"] == "ok"
    types = pathlib.Path("/sys/kernel/btf/vmlinux").read_bytes()
    (tmp_path / "btf").write_bytes(types.replace(b"bpf_local_storage\0", b"bpf_other_storage\0"))
    for flags in (["--btf", tmp_path / "btf"], ["--btf", "/dev/null"]):
        done = wick("record", *flags, "--", "true", **old)
        assert done.returncode == 1 and "5.4.0-216-generic is too old" in done.stderr


@pytest.mark.parametrize("protocol", ["push", "ingest"])
def test_the_server_is_tried_and_stores_nothing(doctor, server, protocol):
    assert doctor("--server", server.url, "--protocol", protocol)["server"]["severity"] == "ok"
    assert not server.stored()


def test_what_is_wrong_with_the_server(doctor, pyroscope, tmp_path):
    def complaint(url):
        # Without CAP_BPF there is no trial to wait for.
        server = doctor("--server", url, "--password", "hunter2", "--user", "u", prefix=only())
        assert server["server"]["severity"] == "problem" and "hunter2" not in str(server)
        return server["server"]["message"] + server["server"]["fix"]

    assert "Check that it runs" in complaint(f"http://127.0.0.1:{free_port()}")
    assert "path prefix" in complaint(pyroscope.url + "/wrong")
    with Gateway(pyroscope) as gateway:
        gateway.rule = lambda request: Answer(401)
        assert "credentials" in complaint(gateway.url)
    with Gateway(pyroscope, Identity(tmp_path, "own", "IP:127.0.0.1").server_context()) as gateway:
        assert "certificate" in complaint(gateway.url)


def test_a_state_directory_that_cannot_be_made(doctor, tmp_path):
    (tmp_path / "state").write_text("a file")
    assert doctor(prefix=only())["history"]["severity"] == "problem"


def test_it_reads_the_agents_table_and_asks_the_agent(doctor, agent):
    agent.configure(server=f"http://127.0.0.1:{free_port()}", service="shop")
    with agent.running():
        agent.reaches("unhealthy")
        found = doctor("--config", agent.config, "--rate", 997, "--duration", "500ms")
    assert {"server", "agent.server"} <= complaints(found)
    assert found["coverage"]["severity"] == "ok" and "shop" in found["coverage"]["message"]


def examine_busy(doctor, *command, started=0.05, flags=(), **options):
    with running(*command, user=65534, cwd="/") as process:
        wait_for_cpu(process.pid, started)
        return doctor("--pid", process.pid, "--rate", 997, "--duration", "400ms", *flags, **options)


def test_a_process_with_a_runtime(doctor):
    found = examine_busy(doctor, "/usr/bin/python3", "-c", "while True: pass", started=0.1)
    assert "runs python" in found["runtime"]["message"]
    assert complaints(found) <= {"names"}


def test_a_stripped_process(doctor, build):
    names = examine_busy(doctor, build.job("bare", "-s", "-static"), 600000)["names"]
    assert names["severity"] == "warning" and "debug symbols of bare" in names["fix"]


def test_a_process_that_a_rule_leaves_out(doctor, build):
    found = examine_busy(doctor, build.job("busy"), 600000, flags=["--exclude", ".*"])
    assert "--exclude" in found["sampling"]["fix"]


def test_a_process_that_may_not_be_read(doctor, build):
    files = examine_busy(doctor, build.job("busy"), 600000, prefix=only("bpf", "perfmon"))["files"]
    assert files["severity"] == "problem" and "CAP_SYS_PTRACE" in files["fix"]


def test_an_idle_process_and_one_that_has_ended(doctor):
    with running("sleep", 600) as idle:
        wait_for(lambda: "(sleep) S" in open(f"/proc/{idle.pid}/stat").read(), "sleep")
        found = doctor("--pid", idle.pid, "--duration", "50ms")
        assert complaints(found) == {"sampling"} and "little CPU" in found["sampling"]["message"]
    with subprocess.Popen("true") as ended:
        pass
    assert wick("doctor", "--pid", ended.pid).returncode == 2


def test_a_process_that_exits_while_it_is_watched(doctor):
    with running("sleep", 3) as brief:
        found = doctor("--pid", brief.pid, "--duration", "60s", "--rate", 1)
    assert "exited" in found["sampling"]["message"]


def test_a_program_without_debug_information_is_told_how_to_get_inlined_frames(doctor, build):
    rustc = toolchains("rustc")[0]
    inlining = examine_busy(doctor, build.rust(rustc))["inlining"]
    assert inlining["severity"] == "warning" and "inlined frames" in inlining["message"]
    closure = "orders::orders::Book::fill::{{closure}}"
    assert profile_of(build.rust(rustc), seconds=0.3).share(closure) == 0

    mended = build.rust(rustc, *re.search(r"rustc (-C \S+)\.", inlining["fix"])[1].split())
    assert "inlining" not in examine_busy(doctor, mended)
    assert profile_of(mended, seconds=0.3).share(closure) > 0.1
