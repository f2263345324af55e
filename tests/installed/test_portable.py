"""The archive in a root that holds nothing else, and the packages that are made of it."""

import email
import json
import platform
import re
import shutil
import subprocess
import urllib.request

import pytest

from contract.client import unique_service
from e2e.builds import Builds
from e2e.rig import NEW_NAMESPACE, Profile, running, wait_for
from installed.machines import output, unpacked

MOUNT = 'for x in proc sys dev; do mount --rbind "/$x" "$0/$x"; done; exec chroot "$0" "$@"'


class BareRoot:
    """No library, no shell and no file in /etc but resolv.conf."""

    def __init__(self, folder, archive, server):
        self.path = folder
        top = unpacked(archive, folder / "any földer")
        for name in ("proc", "sys", "dev", "tmp"):
            (folder / name).mkdir()
        server.introduce_to(folder)
        program = f"/{top.relative_to(folder)}/bin/wick"
        empty = ["env", "-i", "PATH=/usr/sbin:/usr/bin"]
        self.wick = [*NEW_NAMESPACE, *empty, "sh", "-ec", MOUNT, folder, program]

    def add(self, file, path):
        (self.path / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, self.path / path)


@pytest.fixture
def root(tmp_path, archive, server):
    return BareRoot(tmp_path / "root", archive, server)


def test_the_main_job_needs_no_library(root, server, pyroscope, static_workload):
    root.add(server.authority, "etc/ssl/certs/ca-certificates.crt")
    root.add(static_workload, "checkout")
    name, to_server = unique_service(), f"--server={server.url}"
    output(
        *root.wick, "agent", to_server, f"--service={name}", "--rate=199", "--", "/checkout", 500
    )
    wait_for(lambda: sum(pyroscope.stacks(name).values()) > 4e8, "the push to show")
    Profile(pyroscope.stacks(name)).require(0.9, "_start", "...", "main", "run", "checkout")
    for source in (to_server, "--server="):
        answer = json.loads(output(*root.wick, "get", name, "--json", source))
        assert answer["data"]["top"][0]["name"] == "checkout"

    serve = [*root.wick, "serve", to_server, "--listen=localhost:0"]
    with running(*serve, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        url = next(x[0] for line in process.stdout if (x := re.search(r"http://[^/\s]+", line)))
        with urllib.request.urlopen(f"{url}/api/v1/profile?service={name}") as reply:
            assert json.load(reply)["data"]["top"][0]["name"] == "checkout"
        with urllib.request.urlopen(url) as reply:
            assert b"<script" in reply.read()


@pytest.mark.parametrize("flags", [(), ("-l:libjemalloc.so.2",)], ids=["glibc", "jemalloc"])
def test_the_heap_probes_see_a_commands_first_allocations(archive, tmp_path, flags):
    wick = unpacked(archive, tmp_path / "archive") / "bin/wick"
    program = Builds(tmp_path).native("hoard.cpp", *flags, compiler="g++")
    folded = tmp_path / "alloc.folded"
    printed = output(wick, "record", "--config=", "--type=alloc", "-o", folded, "--", program, 1000)
    asked = sum(json.loads(printed).values())
    assert Profile.parse(folded.read_text()).total == pytest.approx(asked, abs=384 << 10)


def problem_with(server, root, *variables):
    """Why a query fails, if it does."""
    at = root.wick.index("-i") + 1
    wick = [*root.wick[:at], *variables, *root.wick[at:]]
    answer = json.loads(output(*wick, "services", "--json", f"--server={server.url}", status=None))
    return answer.get("error", {}).get("message")


@pytest.mark.parametrize(
    "path",
    [
        "etc/pki/tls/certs/ca-bundle.crt",
        "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "etc/ssl/ca-bundle.pem",
        "etc/ssl/cert.pem",
        "etc/ssl/certs/HASH.0",
    ],
)
def test_each_distributions_authorities_are_found(root, server, path):
    assert "certificate" in problem_with(server, root)
    subject = output("openssl", "x509", "-noout", "-hash", "-in", server.authority)
    root.add(server.authority, path.replace("HASH", subject))
    assert problem_with(server, root) is None


def test_the_variable_replaces_the_hosts_bundle(root, server):
    root.add("/etc/ssl/certs/ca-certificates.crt", "etc/ssl/certs/ca-certificates.crt")
    root.add(server.authority, "own.pem")
    assert "certificate" in problem_with(server, root)
    assert problem_with(server, root, "SSL_CERT_FILE=/own.pem") is None


def test_the_hosts_modules_are_left_alone(root, server):
    root.add(server.authority, "etc/ssl/cert.pem")
    (root.path / "etc/nsswitch.conf").write_text("hosts: myhostname resolve [!UNAVAIL=return]\n")
    (root.path / "etc/openssl.cnf").write_text(
        "config_diagnostics = 1\nopenssl_conf = init\n[init]\nproviders = providers\n"
        "[providers]\nfips = fips\n[fips]\nactivate = 1\n"
    )
    assert problem_with(server, root, "OPENSSL_CONF=/etc/openssl.cnf") is None


def test_every_library_is_listed_with_its_notice(archive, tmp_path):
    top = unpacked(archive, tmp_path / "archive")
    version = output(top / "bin/wick", "--version").split()[1]
    assert (
        f"{top.name}.tar.gz" == archive.name == f"wick-{version}-linux-{platform.machine()}.tar.gz"
    )
    folder = top / "share/doc/wick/licences"
    entries = map(email.message_from_string, (folder / "libraries").read_text().split("\n\n"))
    licences = {entry["Source"].split()[0]: entry["License"] for entry in entries}
    assert {"curl", "openssl", "libbpf", "cli11", "zydis", "llvm-toolchain-19"} <= licences.keys()
    lesser = {name for name, licence in licences.items() if licence.startswith("LGPL")}
    assert lesser == {"elfutils", "glibc", "libmicrohttpd", "libunistring"}
    for name in [*licences, "common/LGPL-2.1", "common/LGPL-3", "common/GPL-3", "web-page"]:
        assert (folder / name).stat().st_size > 200


def test_the_deb_holds_the_archives_program(archive, package, tmp_path):
    program = unpacked(archive, tmp_path / "archive") / "bin/wick"
    output("dpkg-deb", "--extract", package, tmp_path / "deb")
    output("cmp", program, tmp_path / "deb/usr/bin/wick")
    output(
        "dpkg", "--compare-versions", output("dpkg-deb", "-f", package, "Version"), "gt", "0.1.0"
    )


def test_the_rpm_comes_and_goes_in_an_empty_root(archive, rpm, tmp_path):
    root = tmp_path / "root"

    def run_rpm(*arguments):
        command = ["rpm", f"--root={root}", "--dbpath=/database", *arguments]
        printed = output("sh", "-c", '"$@" 2>&1', "sh", *command)
        # Debian's rpm recommends alien.
        assert [line for line in printed.splitlines() if not line.startswith("rpm: ")] == []

    run_rpm("--install", rpm)
    run_rpm("--verify", "wick")
    output("cmp", unpacked(archive, tmp_path / "archive") / "bin/wick", root / "usr/bin/wick")
    assert output("chroot", root, "/usr/bin/wick", "--version").startswith("wick ")
    assert "=/usr/bin/wick agent" in (root / "usr/lib/systemd/system/wick.service").read_text()
    run_rpm("--erase", "wick")
    assert list(root.rglob("*wick*")) == []
