"""Unpacks Debian's packages of any release and processor, and leaves the machine's own alone."""

import os
import pathlib
import subprocess

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def mirror():
    """The one that this machine's apt uses."""
    command = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    found = subprocess.check_output(command, text=True).split()
    if not found:
        raise SystemExit("apt knows no Debian mirror: run apt-get update on a Debian machine")
    return found[0]


def make_links_relative(tree):
    for link in tree.rglob("*"):
        if link.is_symlink() and (target := link.readlink()).is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(tree / target.relative_to("/"), link.parent))


class Archive:
    """An apt with lists of its own in `folder`, to which nothing is installed."""

    def __init__(self, folder, release, processor):
        self.folder = pathlib.Path(folder)
        for name in ("lists/partial", "archives/partial", "empty"):
            (self.folder / name).mkdir(parents=True)
        (self.folder / "status").touch()
        self.place = f"[signed-by={KEYRING}] {mirror()} {release} main\n"
        (self.folder / "sources.list").write_text(f"deb {self.place}")
        settings = {
            "APT::Architecture": processor,
            "APT::Architectures": processor,
            "APT::Sandbox::User": "root",
            "Acquire::Languages": "none",
            "Acquire::GzipIndexes": "false",
            "Dir::Cache": self.folder,
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Dir::Etc::SourceList": self.folder / "sources.list",
            "Dir::Etc::SourceParts": self.folder / "empty",
            "Dir::State": self.folder,
            "Dir::State::status": self.folder / "status",
        }
        self.options = [f"-o{key}={value}" for key, value in settings.items()]
        # Through a file that is read last, because no flag can drop the machine's hooks.
        (self.folder / "apt.conf").write_text("#clear APT::Update;\n")
        self.options += ["-c", self.folder / "apt.conf"]
        self.run("apt-get", "update", "-qq", "--error-on=any")

    def run(self, tool, *arguments):
        command = [tool, *self.options, *arguments]
        return subprocess.check_output(command, cwd=self.folder / "archives", text=True)

    def first_dependency(self, package):
        lines = self.run("apt-cache", "depends", package).splitlines()
        return next(line.split()[-1] for line in lines if "Depends:" in line)

    def unpack(self, packages, into, only=()):
        """`only` holds patterns of the paths to keep."""
        self.run("apt-get", "download", "-qq", *packages)
        self.extract(into, only)

    def unpack_with_dependencies(self, packages, into):
        only_download = ["-qq", "--download-only", "--no-install-recommends"]
        self.run("apt-get", "install", *only_download, *packages)
        self.extract(into, ())

    def upstream_source(self, package):
        """The folder that it is unpacked in, without Debian's changes."""
        (self.folder / "sources.list").write_text(f"deb-src {self.place}")
        self.run("apt-get", "update", "-qq", "--error-on=any")
        self.run("apt-get", "source", "-qq", "--download-only", package)
        (archive,) = self.folder.glob("archives/*.orig.tar.xz")
        (self.folder / "source").mkdir()
        unpack = ["tar", "-xf", archive, "--strip-components=1", "-C", self.folder / "source"]
        subprocess.run(unpack, check=True)
        return self.folder / "source"

    def extract(self, into, only):
        into.mkdir(parents=True, exist_ok=True)
        for package in (self.folder / "archives").glob("*.deb"):
            read = ["dpkg-deb", "--fsys-tarfile", package]
            with subprocess.Popen(read, stdout=subprocess.PIPE) as contents:
                write = ["tar", "-x", "-C", into, "--keep-directory-symlink", "--wildcards", *only]
                subprocess.run(write, stdin=contents.stdout, check=True)
            package.unlink()
