"""Makes Debian roots, and runs commands in them."""

import contextlib
import hashlib
import os
import pathlib
import platform
import re
import shutil
import subprocess
import tempfile
import uuid

from e2e.rig import BUILD, REPOSITORY, cgroup_mounts, in_cgroup, running, wait_for

ROOTS = pathlib.Path("/var/cache/wick-roots")
RELEASE = platform.freedesktop_os_release()["VERSION_CODENAME"]
SLIM = (
    "force-unsafe-io",
    *(f"path-exclude=/usr/share/{folder}/*" for folder in ("doc", "locale", "man")),
    "path-include=/usr/share/doc/*/copyright",
)
AS_READER = ("setpriv", "--reuid=nobody", "--regid=nogroup", "--groups=wick")
PATH = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def output(*command, status=0, timeout=900, **options):
    """`status=None` accepts any."""
    done = subprocess.run(
        list(map(str, command)),
        stdin=None if "input" in options else subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        **options,
    )
    assert status in (None, done.returncode), f"{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    return done.stdout.strip()


def packaged(script, *arguments, **variables):
    """The last file that this script in packaging/ wrote."""
    environment = {**os.environ, "WICK_BUILD_DIR": str(BUILD), **variables}
    printed = output(REPOSITORY / "packaging" / script, *arguments, env=environment, timeout=3600)
    return pathlib.Path(printed.splitlines()[-1])


def unpacked(archive, folder):
    """Gives the archive's one top folder."""
    folder.mkdir(parents=True)
    output("tar", "-xf", archive, "-C", folder)
    [top] = folder.iterdir()
    return top


def apt_settings():
    """How this machine reaches its mirror."""
    names = ("http", "https", "Check-Date", "Check-Valid-Until")
    return output("apt-config", "dump", *(f"Acquire::{name}" for name in names)) + "\n"


def bootstrap(packages, release=RELEASE):
    """Kept between runs."""
    wanted = ",".join(sorted(packages))
    root = ROOTS / f"{release}-{hashlib.sha256(wanted.encode()).hexdigest()[:12]}"
    if not root.exists():
        ROOTS.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=ROOTS) as scratch:
            apt, made = pathlib.Path(scratch, "apt.conf"), pathlib.Path(scratch, "root")
            apt.write_text(apt_settings())
            options = [f"--include={wanted}", f"--aptopt={apt}", *(f"--dpkgopt={x}" for x in SLIM)]
            output("unshare", "--mount", "mmdebstrap", "--variant=apt", *options, release, made)
            made.rename(root)
    return root


def debian_for(package):
    """A root with systemd and only what the package depends on. Tests leave it unchanged."""
    depends = output("dpkg-deb", "--field", package, "Depends")
    return bootstrap({"systemd", *re.findall(r"(?:^|, )([^ ,]+)", depends)})


class Namespaces:
    """Runs commands in the namespaces of the child of `parent` that has this name."""

    def __init__(self, parent, name, *kinds, **environment):
        def find():
            assert parent.poll() is None, f"{parent.args} has ended"
            task = pathlib.Path(f"/proc/{parent.pid}/task/{parent.pid}")
            for pid in (task / "children").read_text().split():
                with contextlib.suppress(OSError):
                    if pathlib.Path(f"/proc/{pid}/comm").read_text().strip() == name:
                        return pid

        pid = wait_for(find, f"{name} to start")
        self.root = pathlib.Path(f"/proc/{pid}/root")
        variables = [f"{key}={value}" for key, value in {"PATH": PATH, **environment}.items()]
        self.enter = ["nsenter", "--target", pid, *kinds, "env", "-i", *variables]

    def run(self, *command, **options):
        return output(*self.enter, *command, **options)

    def copy(self, source, folder):
        shutil.copy(source, self.root / folder.lstrip("/"))
        return f"{folder}/{source.name}"


@contextlib.contextmanager
def own_cgroups():
    """A prefix that runs a command in new cgroups, below which it may make more."""
    # One name, because nspawn copies its path from one hierarchy to the other.
    name = f"wick-test-{uuid.uuid4().hex[:8]}"
    made = [pathlib.Path(each, name) for each in cgroup_mounts()]
    for path in made:
        path.mkdir()

    def removed(path):
        subprocess.run(["find", path, "-depth", "-type", "d", "-delete"], capture_output=True)
        return not path.exists()

    try:
        yield [word for path in made for word in in_cgroup(path)]
    finally:
        for path in made:
            wait_for(lambda: removed(path), f"{path} to empty")


@contextlib.contextmanager
def booted(root, keep_changes=False):
    """systemd on the root, in a PID namespace, on this machine's network."""
    nspawn = [
        *"systemd-nspawn --boot --quiet --register=no --keep-unit".split(),
        *"--console=passive --link-journal=no --resolv-conf=off --timezone=off".split(),
        "--capability=CAP_BPF,CAP_PERFMON,CAP_SYSLOG,CAP_CHECKPOINT_RESTORE",
        "--system-call-filter=bpf perf_event_open",
        f"--machine=wick-{uuid.uuid4().hex[:8]}",
        f"--volatile={'no' if keep_changes else 'overlay'}",
        f"--directory={root}",
    ]
    with own_cgroups() as prefix, running(*prefix, *nspawn, stdout=subprocess.DEVNULL) as process:
        machine = Namespaces(process, "systemd", "--all")
        try:
            state = ("systemctl", "is-system-running", "--wait")
            wait_for(lambda: machine.run(*state, status=None) in ("running", "degraded"), "systemd")
            # nspawn covers it, and a host does not.
            machine.run("umount", "/proc/kallsyms", status=None)
            yield machine
        finally:
            print(machine.run("journalctl", "--unit=wick*", "--output=cat", status=None))
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(60)
