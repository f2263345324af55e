"""The package under real systemd. The tests run in order, as one host's life."""

import json
import re
import shutil
import socket
import urllib.request

import pytest

from contract.client import unique_service
from e2e.rig import Profile, wait_for
from installed.machines import AS_READER, booted

AS_NOBODY = ("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups")
CONFIG = "etc/wick/wick.toml"
# BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH, CHECKPOINT_RESTORE and SYSLOG.
SIX_CAPABILITIES = sum(1 << bit for bit in (39, 38, 19, 2, 40, 34))


@pytest.fixture(scope="module")
def host(debian, package):
    with booted(debian) as machine:
        machine.package = machine.copy(package, "/root")
        machine.run("dpkg", "--install", machine.package)
        yield machine


def configure(host, key, value):
    """Uncomments the key, as an administrator would."""
    text = (host.root / CONFIG).read_text()
    text, count = re.subn(rf"^#?{key} = .*", f'{key} = "{value}"', text, 1, re.MULTILINE)
    assert count == 1
    (host.root / CONFIG).write_text(text)


def show(host, name, unit="wick"):
    return host.run("systemctl", "show", "--value", f"--property={name}", unit)


@pytest.fixture(scope="module")
def service(host, workload, pyroscope):
    """Another unit, of another user, whose program only that user can read."""
    configure(host, "server", pyroscope.url)
    host.run("systemctl", "reload", "wick")
    program, name = host.copy(workload, "/opt"), unique_service("shop")
    host.run("install", "--mode=700", "--owner=daemon", "--directory", "/opt/shop")
    host.run("install", "--mode=700", "--owner=daemon", program, "/opt/shop")
    start = ["systemd-run", f"--unit={name}", "--uid=daemon", "--property=PrivateTmp=yes"]
    host.run(*start, "/opt/shop/checkout", 2500)
    wait_for(lambda: show(host, "ActiveState", name) == "inactive", "the unit to finish")
    # This ends the window, which saves waiting for it.
    host.run("systemctl", "reload", "wick")
    wait_for(lambda: sum(pyroscope.stacks(name).values()) > 2e9, "a push", seconds=120)
    return name


def test_installing_starts_only_the_agent(host):
    assert show(host, "SubState") == "running"
    assert show(host, "UnitFileState") == "enabled"
    assert show(host, "SubState", "wick-serve") == "dead"
    assert show(host, "UnitFileState", "wick-serve") == "disabled"
    verify = "systemd-analyze verify --man=no wick.service wick-serve.service 2>&1"
    assert host.run("sh", "-c", verify) == ""


def test_another_unit_is_profiled_under_its_name(service, pyroscope):
    Profile(pyroscope.stacks(service)).require(0.9, "_start", "...", "main", "run", "checkout")
    assert {labels["unit"] for labels in pyroscope.series(service)} == {f"{service}.service"}


def test_the_agent_is_confined_and_watched(host, service):
    for task in (host.root / f"proc/{show(host, 'MainPID')}/task").iterdir():
        status = dict(re.findall(r"(\w+):\s*(\S*)", (task / "status").read_text()))
        assert int(status["CapPrm"], 16) == SIX_CAPABILITIES
        assert (status["Uid"] != "0", status["NoNewPrivs"], status["Seccomp"]) == (True, "1", "2")
    assert show(host, "WatchdogUSec") == "1min"
    assert show(host, "NRestarts") == "0"
    assert host.run("journalctl", "--unit=wick", "--priority=warning", "--quiet") == ""
    assert "warning" not in host.run("journalctl", "--unit=wick")


def refusal(host, *arguments):
    return host.run(*AS_NOBODY, "sh", "-c", 'wick "$@" 2>&1', "sh", *arguments, status=1)


def test_only_the_group_can_ask(host, service):
    assert "usermod -aG wick" in refusal(host, "status")
    assert "usermod -aG wick" in refusal(host, "get", service, "--server=")
    status = host.run(*AS_READER, "wick", "status")
    assert service in status
    for source in ([], ["--server="]):
        answer = json.loads(host.run(*AS_READER, "wick", "get", service, "--json", *source))
        assert answer["data"]["top"][0]["name"] == "checkout"


def test_the_doctor_finds_nothing_and_leaves_nothing(host, service):
    host.run("wick", "doctor")
    assert host.run("find", "/var/lib/wick", "!", "-user", "wick") == ""


def test_a_bad_reload_loses_nothing(host, service):
    pid, good = show(host, "MainPID"), (host.root / CONFIG).read_text()
    (host.root / CONFIG).write_text(good + 'sever = "typo"\n')
    assert host.run("sh", "-c", "systemctl reload wick 2>/dev/null || echo failed") == "failed"
    wait_for(lambda: '"sever"' in host.run("journalctl", "--unit=wick"), "the complaint")
    (host.root / CONFIG).write_text(good)
    assert (show(host, "MainPID"), show(host, "ActiveState")) == (pid, "active")


def test_a_reload_turns_on_other_types_within_the_sandbox(host, service):
    good, name = (host.root / CONFIG).read_text(), unique_service("sleeper")
    types = ["offcpu", "threads", "memory-growth"]
    host.run("systemd-run", f"--unit={name}", "--uid=daemon", "sleep", "600")
    (host.root / CONFIG).write_text(f'[agent]\ninterval = "300ms"\ntype = {json.dumps(types)}\n')
    host.run("systemctl", "reload", "wick")
    for kind in types[:2]:
        get = ("wick", "get", name, "--type", kind, "--server=", "--top=50")
        wait_for(lambda: "nanosleep" in host.run(*get, status=None), f"the sleeper's {kind}")
    (host.root / CONFIG).write_text(good)
    host.run("systemctl", "reload", "wick")
    host.run("systemctl", "stop", name)


def test_the_query_service_answers(host, service):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    configure(host, "listen", address)
    host.run("install", "--mode=640", "--group=wick", "/etc/debian_version", "/etc/wick/token")
    configure(host, "token-file", "/etc/wick/token")

    def hottest(needs_token):
        start = show(host, "InvocationID", "wick-serve")
        token = re.search(
            r"#token=(\w+)", host.run("journalctl", f"_SYSTEMD_INVOCATION_ID={start}")
        )
        if not token:
            return None
        url = f"http://{address}/api/v1/profile?service={service}"
        request = urllib.request.Request(url)
        if needs_token:
            with pytest.raises(urllib.error.HTTPError, match="401"):
                urllib.request.urlopen(request)
            request.add_header("Authorization", f"Bearer {token[1]}")
        with urllib.request.urlopen(request) as reply:
            return json.load(reply)["data"]["top"][0]["name"]

    host.run("systemctl", "start", "wick-serve")
    assert wait_for(lambda: hottest(needs_token=True), "wick serve") == "checkout"
    (host.root / CONFIG).write_text(f'listen = "{address}"\n')
    host.run("systemctl", "restart", "wick-serve")
    assert wait_for(lambda: hottest(needs_token=False), "wick serve, on history") == "checkout"


def test_an_upgrade_keeps_settings_and_history(host, service):
    settings = (host.root / CONFIG).read_text()
    before = {unit: show(host, "MainPID", unit) for unit in ("wick", "wick-serve")}
    host.run("dpkg", "--install", host.package)
    for unit, pid in before.items():
        assert show(host, "MainPID", unit) not in (pid, "0")
    assert (host.root / CONFIG).read_text() == settings
    assert "checkout" in host.run(*AS_READER, "wick", "get", service, "--server=")
    assert "usermod -aG wick" in refusal(host, "get", service, "--server=")


def test_an_upgrade_closes_open_history_even_if_the_agent_stays_off(host, service):
    host.run("systemctl", "disable", "--now", "wick")
    host.run("sh", "-c", "chmod 755 /var/lib/wick && rm /var/lib/wick/.closed")
    host.run("dpkg", "--install", host.package)
    assert "usermod -aG wick" in refusal(host, "get", service, "--server=")
    host.run("systemctl", "enable", "--now", "wick")


def test_a_drop_in_opens_history_for_good(host, service):
    folder = host.root / "etc/systemd/system/wick.service.d"
    folder.mkdir()
    (folder / "open.conf").write_text("[Service]\nStateDirectoryMode=0755\n")
    host.run("systemctl", "daemon-reload")
    host.run("systemctl", "restart", "wick")
    assert "checkout" in host.run(*AS_NOBODY, "wick", "get", service, "--server=")
    shutil.rmtree(folder)


def test_purging_leaves_only_the_administrators_files(host):
    host.run("dpkg", "--purge", "wick")
    assert "wick" not in host.run("sh", "-c", "cat /proc/[0-9]*/comm", status=None)
    places = ["/etc", "/usr", "/var/lib/wick", "/var/lib/dpkg/info"]
    left = host.run("find", *places, "-path", "*wick*", status=None).split()
    assert set(left) <= {"/etc/wick", "/etc/wick/token"}
