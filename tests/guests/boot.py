"""Packs a root file system, boots it under QEMU, and gives back what the console showed."""

import pathlib
import re
import shutil
import subprocess

from guests.machines import SYSROOT

TRIPLETS = {"amd64": "x86_64-linux-gnu", "arm64": "aarch64-linux-gnu"}
# The architected cipher for pointer authentication is ten times slower to emulate.
ARM64_CPU = "max,pauth-impdef=on,sve=off,sme=off,lpa2=off"
EMULATORS = {
    "amd64": ("ttyS0", "qemu-system-x86_64 -cpu max"),
    "arm64": ("ttyAMA0", f"qemu-system-aarch64 -M virt -cpu {ARM64_CPU}"),
}
# The guest's clock counts instructions, 4 ns each. So it takes as many samples on a busy host as on
# an idle one, and its timer can land on any instruction, not only at the end of a block.
CLOCK = "-icount shift=2,sleep=off"
HARDWARE = "-smp 2 -m 1536 -nic none -nographic -no-reboot"

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mkdir -p /proc /sys /dev /tmp
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
{script}
reboot -f
"""


class FileSystem:
    """Filled from this machine's files for x86-64, and from the sysroot for arm64."""

    def __init__(self, folder, processor):
        self.root = folder / "root"
        self.source = SYSROOT if processor == "arm64" else pathlib.Path("/")
        self.library_folders = [f"{top}/{TRIPLETS[processor]}" for top in ("lib", "usr/lib")]

    def add(self, file, path):
        target = self.root / str(path).lstrip("/")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, target)

    def add_program(self, file, path):
        """With its loader and libraries."""
        if (self.root / path).exists():
            return
        self.add(file, path)
        self.add_libraries(file)

    def add_libraries(self, file):
        headers = subprocess.check_output(["readelf", "-ldW", file], text=True)
        for loader in re.findall(r"interpreter: /(.+)\]", headers):
            self.add(self.source / loader, loader)
        for name in re.findall(r"Shared library: \[(.+)\]", headers):
            places = [f"{folder}/{name}" for folder in self.library_folders]
            # One that is elsewhere belongs to a folder that is added whole.
            for place in [each for each in places if (self.source / each).exists()][:1]:
                self.add_program(self.source / place, place)

    def add_folder(self, path):
        shutil.copytree(self.source / path, self.root / path, symlinks=True, dirs_exist_ok=True)

    def pack(self, script):
        (self.root / "init").write_text(INIT.format(script=script))
        (self.root / "init").chmod(0o755)
        pack = "find . | cpio --quiet -o -H newc > ../initrd"
        subprocess.run(pack, shell=True, cwd=self.root, check=True)
        shutil.rmtree(self.root)
        return self.root.with_name("initrd")


def boot(machine, initrd):
    assert machine.kernel.exists(), f"there is no {machine.kernel}: run tests/install-guests"
    console, emulator = EMULATORS[machine.processor]
    # Limited by its own time, since a guest of low priority may wait long for a CPU.
    options = f"prlimit --cpu=900 {emulator} -accel tcg {CLOCK} {HARDWARE}".split()
    arguments = f"console={console} maxcpus=1 loglevel=1 panic=-1 cryptomgr.notests"
    # QEMU 7.2 can spoil the flags if an interrupt follows cmpxchg16b, which is feature 141.
    arguments += " clearcpuid=141"
    return subprocess.run(
        [*options, "-kernel", machine.kernel, "-initrd", initrd, "-append", arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=3600,
    ).stdout
