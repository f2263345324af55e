"""Other kernels, under QEMU: Debian 12's own, and any images listed in WICK_TEST_KERNELS."""

import os
import pathlib
import re
import shutil
import subprocess

import pytest

from e2e.builds import toolchains
from e2e.rig import WICK, Profile
from e2e.services import UNPACKED

KERNELS = [*UNPACKED.glob("boot/vmlinuz-*"), *os.environ.get("WICK_TEST_KERNELS", "").split()]

# The emulator is some 30 times slower than the machine, so the rate is that much lower.
INIT = """#!/busybox sh
/busybox mkdir -p /proc /sys /dev /tmp
/busybox mount -t proc proc /proc; /busybox mount -t sysfs sys /sys
/busybox mount -t devtmpfs dev /dev
/wick record --rate 39 --log-level debug -o /tmp/out.folded -- /busybox sh -c '
  for each in "/frames signal" "/frames syscall" "/go allocate"; do /busybox timeout 4 $each; done'
echo BEGIN; /busybox cat /tmp/out.folded; echo END
/busybox reboot -f
"""


def initramfs(folder, programs):
    root = folder / "root"
    root.mkdir()
    for program in programs:
        shutil.copy(program, root)
        needed = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
        for library in re.findall(r"(/\S+) \(0x", needed):
            (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, root / library[1:])
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)
    pack = "find . | cpio --quiet -o -H newc > ../initrd"
    subprocess.run(pack, shell=True, cwd=root, check=True)
    return folder / "initrd"


def test_there_is_a_kernel_to_boot():
    assert KERNELS, "run packaging/install-deps test"


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda path: pathlib.Path(path).name)
def test_whole_stacks(build, tmp_path, kernel):
    programs = [WICK, build.native("frames.c"), build.go(toolchains("go")[0], "go")]
    machine = "-accel tcg -cpu max -m 512 -nic none -nographic -no-reboot".split()
    boot = [
        "-kernel",
        kernel,
        "-initrd",
        initramfs(tmp_path, [*programs, UNPACKED / "bin/busybox"]),
    ]
    console = subprocess.run(
        ["qemu-system-x86_64", *machine, *boot, "-append", "console=ttyS0 loglevel=1 panic=-1"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=600,
    ).stdout
    folded = re.search(r"BEGIN\n(.+ \d+)\nEND", console, re.DOTALL)
    assert folded, console[-4000:]
    profile = Profile.parse(folded[1])
    late = int(re.search(r"(\d+) samples were finished late", console)[1])
    print(f"\n{profile.whole_share():.1%} of {profile.total} samples whole, {late} finished late")
    assert late < profile.total / 2, "the kernel must walk most stacks itself"
    profile.through("interrupted").require(0.97, "main", "take_signals", "interrupted")
    assert profile.share("main", "take_signals", "...", "on_signal") > 0
    profile.through("vfs_read [k]").of("frames").require(0.97, "main", "read_zeros", "read")
    assert profile.share("runtime.goexit", "...", "runtime.systemstack") > 0
    profile.require(0.95)
