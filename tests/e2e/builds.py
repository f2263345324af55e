"""Compiles the programs in tests/workloads, each way at most once."""

import functools
import os
import pathlib
import re
import shutil
import subprocess

from e2e.rig import REPOSITORY

WORKLOADS = REPOSITORY / "tests" / "workloads"


def toolchains(name):
    """Debian's, and another one if PATH has it."""
    found = {os.path.realpath(path): path for path in (shutil.which(name), f"/usr/bin/{name}")}
    return sorted(found.values())


def patch_export(path, symbol, change):
    """Overwrites the start of an exported variable with what `change` makes of its first KiB."""
    listing = subprocess.check_output(["objdump", "-T", path], text=True)
    address = int(re.search(rf"^(\w+) .* {symbol}$", listing, re.MULTILINE)[1], 16)
    dump = ["objdump", "-sF", f"--start-address={address}", f"--stop-address={address + 4}", path]
    offset = int(re.search(r"file offset: (\w+)", subprocess.check_output(dump, text=True))[1], 16)
    with open(path, "r+b") as file:
        os.pwrite(file.fileno(), change(os.pread(file.fileno(), 1024, offset)), offset)


class Builds:
    def __init__(self, folder):
        self.folder = pathlib.Path(folder)
        self.count = 0

    def output(self, name):
        self.count += 1
        (self.folder / str(self.count)).mkdir()
        return self.folder / str(self.count) / name

    @functools.cache
    def native(self, source, *flags, compiler="gcc", name=None):
        output = self.output(name or pathlib.Path(source).stem)
        source = WORKLOADS / "native" / source
        subprocess.run([compiler, "-O2", "-pthread", source, "-o", output, *flags], check=True)
        return output

    def job(self, function, *flags):
        """job.c, with both the program and its busy function given this name."""
        return self.native("job.c", f"-DWORK={function}", *flags, name=function)

    @functools.cache
    def go(self, go, package, *flags, processor="amd64", cc="gcc"):
        output = self.output(package)
        environment = {k: v for k, v in os.environ.items() if k not in ("GOROOT", "GOFLAGS")}
        # With the default, go_http shares its compiled packages with the quickstart's service.
        environment["CGO_ENABLED"] = "0" if package == "go" else "1"
        environment.update(GOARCH=processor, CC=cc)
        command = [go, "build", "-buildvcs=false", "-o", output, *flags]
        subprocess.run(command, cwd=WORKLOADS / package, env=environment, check=True)
        return output

    @functools.cache
    def rust(self, rustc, *flags, name="orders"):
        output = self.output(name)
        source = WORKLOADS / "rust" / f"{name}.rs"
        subprocess.run([rustc, "-O", source, "-o", output, *flags], check=True)
        return output
