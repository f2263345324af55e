"""From a clone in a fresh Debian: the README's quickstart, `cmake --install` and the package.

Wick is compiled once, from the last commit. The tests run in order.
"""

import pathlib
import shutil

import pytest

from e2e.rig import REPOSITORY, Profile
from installed.machines import AS_READER, RELEASE, apt_settings, booted, output

AUTHORITIES = "usr/local/share/ca-certificates"
LONG = {"timeout": 3600}


@pytest.fixture(scope="module")
def fresh(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("fresh")
    debootstrap = ["debootstrap", "--variant=minbase", "--include=systemd,git,sudo"]
    output("unshare", "--mount", *debootstrap, RELEASE, root, **LONG)
    root.chmod(0o755)
    # It reaches the mirror and the npm registry as this machine does.
    (root / "etc/apt/apt.conf.d/mirror").write_text(apt_settings())
    if pathlib.Path("/", AUTHORITIES).is_dir():
        shutil.copytree(f"/{AUTHORITIES}", root / AUTHORITIES, dirs_exist_ok=True)
    (root / "root/.npmrc").write_text("cafile=/etc/ssl/certs/ca-certificates.crt\n")
    output("git", "clone", "--bare", f"file://{REPOSITORY}", root / "srv/wick.git")
    with booted(root, keep_changes=True) as machine:
        machine.run("git", "clone", "file:///srv/wick.git", "/srv/wick")
        yield machine
    if not request.session.testsfailed:
        shutil.rmtree(root)


def shell(machine, script):
    return machine.run("sh", "-ec", script, **LONG)


def profile_a_unit(machine, workload, name):
    program = machine.copy(workload, "/opt")
    machine.run("systemctl", "is-active", "wick")
    machine.run("systemd-run", f"--unit={name}", "--uid=daemon", program, 3000)
    shell(machine, f"while systemctl --quiet is-active {name}; do sleep 1; done")
    machine.run("systemctl", "stop", "wick")
    machine.run(*AS_READER, "wick", "get", name, "-o", f"/tmp/{name}.folded")
    stacks = Profile.parse(machine.run("cat", f"/tmp/{name}.folded"))
    stacks.require(0.9, "_start", "...", "main", "run", "checkout")


def test_the_quickstart(fresh):
    printed = shell(fresh, "cd /srv/wick; sudo examples/quickstart")
    print(printed)
    for service in ("catalog", "checkout", "gateway", "thumbnails"):
        assert f"{service} · profile" in printed


def test_cmake_install_works_without_the_checkout(fresh, workload):
    shell(
        fresh,
        """cd /srv/wick
        cmake --install build
        install -D -m 644 /usr/local/share/wick/wick.toml /etc/wick/wick.toml
        mv /srv/wick /srv/moved
        systemd-sysusers && systemctl enable --now wick""",
    )
    try:
        profile_a_unit(fresh, workload, "installed")
    finally:
        shell(
            fresh,
            """mv /srv/moved /srv/wick
            systemctl disable --now wick
            xargs rm < /srv/wick/build/install_manifest.txt
            rm -r /etc/wick /var/lib/wick""",
        )
    assert fresh.run("find", "/usr/local", "-type", "f", "-path", "*wick*") == ""


def test_the_package_works_without_the_checkout(fresh, workload, tmp_path):
    shell(fresh, "cd /srv/wick; packaging/install-deps deb; packaging/build-deb")
    [package] = (fresh.root / "srv/wick/dist").iterdir()
    package = shutil.copy(package, tmp_path)
    shell(fresh, "apt-get install -y /srv/wick/dist/wick_*.deb; mv /srv/wick /srv/moved")
    profile_a_unit(fresh, workload, "packaged")
    output("lintian", "--fail-on=error,warning", package)
