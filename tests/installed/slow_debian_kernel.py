"""The package on Debian's own kernels, which restrict perf events, with cgroup v2, under QEMU."""

import pathlib
import re
import shutil

import pytest

from e2e.rig import Profile
from guests.machines import chosen
from installed.machines import output

UNIT = """[Service]
ExecStart=/opt/guest
StandardOutput=file:/dev/ttyS0
"""
ADMIN = 1 << 21


def disk(folder, debian, package, workload):
    root = folder / "root"
    output("cp", "-a", debian, root)
    for file in (package, workload, pathlib.Path(__file__).with_name("guest")):
        shutil.copy(file, root / "opt")
    (root / "etc/systemd/system/guest.service").write_text(UNIT)
    output("chroot", root, "dpkg", "--install", f"/opt/{package.name}")
    output("mkfs.ext4", "-q", "-d", root, folder / "disk", "1G")
    shutil.rmtree(root)
    return folder / "disk"


@pytest.mark.parametrize(
    "machine", [x for x in chosen() if x.processor == "amd64"], ids=lambda machine: machine.name
)
def test_the_unit_works_as_installed(tmp_path, debian, package, workload, machine):
    image = disk(tmp_path, debian, package, workload)
    options = (
        "root=/dev/nvme0n1 rw init=/lib/systemd/systemd systemd.unit=guest.service maxcpus=1 "
        "console=ttyS0 loglevel=1 systemd.show_status=no panic=-1 mitigations=off"
    )
    console = output(
        *"qemu-system-x86_64 -accel tcg -cpu max -smp 2 -m 1024 -nic none -nographic".split(),
        *f"-drive file={image},format=raw,if=none,id=root,cache=unsafe -no-reboot".split(),
        *("-device", "nvme,drive=root,serial=root", "-append", options),
        *("-kernel", machine.kernel),
    )
    image.unlink()
    facts = {k: v.strip() for k, v in re.findall(r"@(\w+)\n(.*?)(?=^@)", console, re.M | re.S)}
    print(console[max(0, console.find("@status")) :])
    assert facts["paranoid"] == "3"
    assert (facts["start"], facts["reload"], facts["restarts"]) == ("", "", "0")
    held = [line.rsplit(" ", 1) for line in facts["capabilities"].splitlines()]
    keepers = [(name, int(mask, 16)) for name, mask in held if int(mask, 16) & ADMIN]
    assert keepers == [("wick-timers", ADMIN)]
    # The second ran after a reload, on a CPU that came online later.
    for unit in ("first", "second"):
        # An emulator spends a good share of the samples on starting the program.
        working = Profile.parse(facts[unit]).where(lambda stack: "checkout" in stack[1:])
        working.require(0.9, "_start", "...", "main", "run", "checkout")
    assert Profile.parse(facts["second"]).of("dd").share("vfs_read [k]") > 0.5
    assert "[unknown]" not in facts["second"]
    assert "39 Hz" in facts["status"]
    assert int(facts["memory"]) < int(facts["limit"]) == 512 << 20
