"""The archive and each package under the systemd of other releases, and upgrades."""

import contextlib
import json
import os
import pathlib
import shutil

import pytest

from contract.client import unique_service
from e2e.rig import REPOSITORY, Profile, wait_for
from installed.machines import AS_READER, booted, bootstrap, debian_for, output, packaged, unpacked

RELEASED = "7f9f701"
CONFIG = "etc/wick/wick.toml"


@contextlib.contextmanager
def host_of(server, root):
    with booted(root) as host:
        server.introduce_to(host.root)
        host.copy(server.authority, "/usr/local/share/ca-certificates")
        host.run("update-ca-certificates")
        yield host


def main_pid(host):
    return host.run("systemctl", "show", "--value", "--property=MainPID", "wick")


def hottest(host, name, *flags):
    answer = json.loads(host.run(*AS_READER, "wick", "get", name, "--json", *flags, status=None))
    return "data" in answer and answer["data"]["top"][0]["name"]


def profile_a_unit(host, server, pyroscope, workload):
    """Gives the unit's name, once the server has its stacks."""
    (host.root / CONFIG).write_text(f'server = "{server.url}"\n')
    host.run("systemctl", "restart", "wick")
    name = unique_service("shop")
    host.run("systemd-run", f"--unit={name}", "--uid=daemon", host.copy(workload, "/opt"), 3000)
    wait_for(lambda: sum(pyroscope.stacks(name).values()) > 2e9, "a push", seconds=120)
    Profile(pyroscope.stacks(name)).require(0.9, "_start", "...", "main", "run", "checkout")
    return name


def check_upgrade(host, name, *command):
    settings, before = (host.root / CONFIG).read_text(), main_pid(host)
    host.run(*command)
    assert main_pid(host) not in (before, "0")
    assert (host.root / CONFIG).read_text() == settings
    assert hottest(host, name, "--server=") == hottest(host, name) == "checkout"


def check_removal(host, *command):
    host.run("systemctl", "enable", "--now", "wick-serve")
    host.run(*command)
    assert "wick" not in host.run("sh", "-c", "cat /proc/[0-9]*/comm", status=None)
    assert host.run("find", "/usr", "/etc/systemd", "-path", "*wick*") == ""


@pytest.mark.parametrize("release", ["bullseye", "trixie"])
def test_the_archive_on_other_releases(release, archive, server, pyroscope, static_workload):
    with host_of(server, bootstrap({"systemd", "ca-certificates"}, release)) as host:
        top = unpacked(archive, host.root / "root/a download")
        install = f"/{top.relative_to(host.root)}/install"
        assert "The agent is running" in host.run(install)
        name = profile_a_unit(host, server, pyroscope, static_workload)
        assert name in host.run("wick", "services")
        host.run("wick", "doctor")
        check_upgrade(host, name, install)
        check_removal(host, install, "--remove")
        assert server.url in (host.root / CONFIG).read_text()
        assert (host.root / "var/lib/wick/history").is_dir()


@pytest.mark.parametrize("release", ["bullseye", "trixie"])
def test_the_deb_on_other_releases(release, package, server, pyroscope, static_workload):
    with host_of(server, bootstrap({"systemd", "ca-certificates"}, release)) as host:
        host.run("dpkg", "--install", host.copy(package, "/root"))
        profile_a_unit(host, server, pyroscope, static_workload)
        check_removal(host, "dpkg", "--purge", "wick")


def test_the_rpm_under_systemd(archive, rpm, server, pyroscope, static_workload, tmp_path):
    later = packaged("build-portable", "--output", tmp_path)
    later = packaged("build-rpm", tmp_path, later)
    with host_of(server, bootstrap({"systemd", "ca-certificates", "rpm"}, "trixie")) as host:
        host.run("rpm", "--install", host.copy(rpm, "/root"))
        assert host.run("systemctl", "is-enabled", "wick") == "enabled" and main_pid(host) != "0"
        name = profile_a_unit(host, server, pyroscope, static_workload)
        check_upgrade(host, name, "rpm", "--upgrade", host.copy(later, "/root"))
        assert host.run("systemctl", "is-enabled", "wick") == "enabled"
        check_removal(host, "rpm", "--erase", "wick")
        assert server.url in (host.root / f"{CONFIG}.rpmsave").read_text()
        assert (host.root / "var/lib/wick/history").is_dir()


@pytest.fixture
def released(tmp_path):
    """The last release's .deb: the one in WICK_TEST_RELEASED_PACKAGE, or else a new build."""
    if given := os.environ.get("WICK_TEST_RELEASED_PACKAGE"):
        return pathlib.Path(shutil.copy(given, tmp_path / "released.deb"))
    source = tmp_path / "released"
    output("git", "clone", "--no-checkout", f"file://{REPOSITORY}", source)
    output("git", "-C", source, "checkout", RELEASED)
    environment = {**os.environ, "WICK_BUILD_DIR": str(source / "build")}
    return pathlib.Path(output(source / "packaging/build-deb", env=environment, timeout=3600))


def test_the_deb_upgrades_the_last_release(released, package, server, pyroscope, workload):
    with host_of(server, debian_for(released)) as host:
        host.run("dpkg", "--install", host.copy(released, "/root"))
        name = profile_a_unit(host, server, pyroscope, workload)
        folded = ("sh", "-c", f"wick get {name} --server= -o /tmp/x.folded >&2; sort /tmp/x.folded")
        wait_for(lambda: "checkout" not in host.run("systemctl", "status"), "the unit to end")
        host.run("systemctl", "restart", "wick")
        before = host.run(*folded)
        # apt refuses a downgrade, and may take an equal version for one that is installed.
        check_upgrade(host, name, "apt-get", "install", "-y", host.copy(package, "/root"))
        assert host.run("dpkg-query", "--show", "--showformat=${Version}", "wick") == output(
            "dpkg-deb", "--field", package, "Version"
        )
        assert host.run(*folded) == before
        profile_a_unit(host, server, pyroscope, workload)
