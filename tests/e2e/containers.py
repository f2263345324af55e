"""Real Podman containers, with storage of their own and an image that needs no registry."""

import shutil
import subprocess
import tarfile

BUSYBOX = "/var/cache/wick-tests/bin/busybox"


class Podman:
    def __init__(self, folder):
        self.folder = folder
        self.storage = folder / "storage"
        self.command = ["podman", "--root", self.storage, "--runroot", folder / "run"]
        self.command += ["--tmpdir", folder / "tmp", "--runtime", "runc", "--events-backend=none"]
        self.command += ["--cgroup-manager", "cgroupfs", "--storage-driver", "overlay"]

    def __call__(self, *arguments):
        command = list(map(str, [*self.command, *arguments]))
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def make_image(self, name, *programs, labels=()):
        archive = self.folder / "image.tar"
        with tarfile.open(archive, "w") as tar:
            tar.add(BUSYBOX, "bin/sh")
            for program in programs:
                tar.add(program, f"bin/{program.name}")
        self("import", "--quiet", *(f"--change=LABEL {each}" for each in labels), archive, name)

    def run_command(self, *arguments):
        limits = ["--ulimit", "nofile=1024:1024", "--ulimit", "nproc=1024:1024"]
        return [*self.command, "run", "--rm", "--network", "none", *limits, *arguments]

    def close(self):
        self("rm", "--all", "--force", "--time", 0)
        subprocess.run(["umount", self.storage / "overlay"], capture_output=True)
        shutil.rmtree(self.folder)
