"""Downloads and unpacks Debian's packages for any processor, and leaves the machine's own alone."""

import dataclasses
import email
import pathlib
import platform
import subprocess
import sys
from collections.abc import Iterable

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


@dataclasses.dataclass(frozen=True)
class Package:
    name: str
    version: str
    source: str
    source_version: str


def parse_package(control: str) -> Package:
    fields = email.message_from_string(control)
    source, _, version = fields.get("Source", fields["Package"]).partition(" ")
    return Package(
        fields["Package"], fields["Version"], source, version.strip("()") or fields["Version"]
    )


def installed(name: str) -> Package:
    return parse_package(subprocess.check_output(["dpkg-query", "--status", name], text=True))


def suites() -> list[str]:
    """This machine's mirrors of its own Debian release, as `URI SUITE`."""
    release = platform.freedesktop_os_release().get("VERSION_CODENAME")
    command = ["apt-get", "indextargets", "--format", "$(CODENAME) $(REPO_URI)", "Origin: Debian"]
    mirrors = dict(
        line.split() for line in subprocess.check_output(command, text=True).splitlines()
    )
    if release not in mirrors:
        raise SystemExit("apt knows no mirror of this Debian release. Run: sudo apt-get update")
    if f"{release}-security" not in mirrors:
        print(
            f"warning: apt has no {release}-security, so libraries may lack fixes", file=sys.stderr
        )
    names = (release, f"{release}-updates", f"{release}-security")
    return [f"{mirrors[name]} {name}" for name in names if name in mirrors]


class Apt:
    """An apt with lists of its own in `folder`, to which nothing is installed."""

    def __init__(self, folder: pathlib.Path, architecture: str) -> None:
        self.downloads = folder / "archives"
        for name in ("lists/partial", "archives/partial", "empty"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / "status").write_text("")
        (folder / "sources.list").write_text(
            "".join(
                f"{kind} [signed-by={KEYRING} target=Packages,Sources] {suite} main\n"
                for suite in suites()
                for kind in ("deb", "deb-src")
            )
        )
        self.settings = folder / "apt.conf"
        self.settings.write_text(
            f"""#clear APT::Update;
            #clear APT::Architectures;
            APT {{ Architecture "{architecture}"; Install-Recommends "false"; }};
            APT::Sandbox::User "root";
            Acquire::GzipIndexes "false";
            Dir::Cache "{folder}" {{ pkgcache "pkgcache.bin"; }};
            Dir::State "{folder}" {{ status "{folder}/status"; }};
            Dir::Etc {{ SourceList "{folder}/sources.list"; SourceParts "{folder}/empty"; }};
            """
        )
        self.get("update", "--error-on=any")

    def get(self, *arguments: str, folder: pathlib.Path | None = None) -> str:
        command = ["apt-get", "-qq", f"--config-file={self.settings}", *arguments]
        return subprocess.check_output(command, cwd=folder or self.downloads, text=True)

    def file_names(self, *arguments: str) -> list[str]:
        """What that command would download. Each name holds a version."""
        lines = self.get(*arguments, "--print-uris").splitlines()
        return sorted(line.split()[1] for line in lines)

    def with_dependencies(self, names: Iterable[str]) -> list[str]:
        lines = self.get("install", "--simulate", *names).splitlines()
        return [line.split()[1] for line in lines if line.startswith("Inst ")]

    def download(self, names: Iterable[str]) -> list[pathlib.Path]:
        for old in self.downloads.glob("*.deb"):
            old.unlink()
        self.get("download", *names)
        return sorted(self.downloads.glob("*.deb"))


def unpack(file: pathlib.Path, root: pathlib.Path, *patterns: str) -> tuple[Package, list[str]]:
    """Gives the package and the paths that it put under `root`, and deletes its file."""
    control = subprocess.check_output(["dpkg-deb", "--field", file], text=True)
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", file], stdout=subprocess.PIPE) as contents:
        extract = ["tar", "-xv", "--no-same-owner", "--keep-directory-symlink", "--wildcards"]
        paths = subprocess.check_output(
            [*extract, *patterns], cwd=root, stdin=contents.stdout, text=True
        )
    file.unlink()
    return parse_package(control), paths.splitlines()
