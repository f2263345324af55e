"""Real stacks on other kernels and on arm64, under QEMU. Each machine boots once."""

import dataclasses
import os
import pathlib
import re

import pytest

from e2e.rig import BUILD, WICK, Profile
from e2e.services import UNPACKED
from guests.boot import FileSystem, boot
from guests.machines import SYSROOT, Machine, chosen
from guests.workloads import Programs, workloads_of

MACHINES = chosen() + [
    Machine("amd64", pathlib.Path(image).name, image=image)
    for image in os.environ.get("WICK_TEST_KERNELS", "").split()
]
TOOLS = {
    "amd64": (WICK, UNPACKED / "bin/busybox"),
    "arm64": (BUILD / "arm64/wick", SYSROOT / "bin/busybox"),
}
SCRIPT = """
cat > /workloads <<'EOF'
{commands}
EOF
echo "LINUX $(uname -rm) $(grep -om1 paca /proc/cpuinfo)"
/wick record --rate 499 --log-level debug -o /tmp/out.folded -- sh /workloads
echo BEGIN; cat /tmp/out.folded; echo END
"""


@dataclasses.dataclass
class Recording:
    console: str
    profile: Profile


def record_in(machine, build, folder):
    files = FileSystem(folder, machine.processor)
    for tool, path in zip(TOOLS[machine.processor], ("wick", "bin/busybox")):
        assert os.path.exists(tool), f"there is no {tool}: run tests/run-kernels"
        files.add_program(tool, path)
    programs, commands = Programs(build, files, machine.processor), []
    allot = programs.c("allot.c")
    (files.root / "named").mkdir()
    for each in workloads_of(machine):
        (files.root / "named" / each.name).symlink_to(each.program(programs))
        commands.append(f"{allot} {each.milliseconds} /named/{each.name} {each.arguments}")
    initrd = files.pack(SCRIPT.format(commands="\n".join(commands)))
    console = boot(machine, initrd)
    initrd.unlink()
    (folder / "console").write_text(console)
    folded = re.search(r"BEGIN\n(.+ \d+)\nEND", console, re.DOTALL)
    return Recording(console, Profile.parse(folded[1] if folded else ""))


@pytest.fixture(scope="module")
def recording_of(build, tmp_path_factory):
    made = {}

    def get(machine):
        if machine not in made:
            made[machine] = record_in(machine, build, tmp_path_factory.mktemp(machine.name))
        assert made[machine].profile.total > 0, made[machine].console[-4000:]
        return made[machine]

    return get


def cases():
    for machine in MACHINES:
        yield pytest.param(machine, None, id=f"{machine.name}-all")
        for each in workloads_of(machine):
            yield pytest.param(machine, each, id=f"{machine.name}-{each.name}")


def check_the_whole_run(machine, recording):
    linux = re.search(r"LINUX (.*)", recording.console)[1].strip()
    assert machine.image or linux.startswith(machine.linux.split("-")[0] + ".")
    assert machine.processor != "arm64" or linux.endswith("aarch64 paca"), "pointers are not signed"
    marked = {each.name for each in workloads_of(machine) if each.is_marked}
    profile = recording.profile.where(lambda stack: stack[0] not in marked)
    late = int(re.search(r"(\d+) samples were finished late", recording.console)[1])
    print(f"\n{linux}: {profile.whole_share():.2%} of {profile.total} samples whole, {late} late")
    assert late < profile.total / 4, "the kernel must walk most stacks itself"
    profile.require(0.99)


@pytest.mark.parametrize("machine, workload", cases())
def test_stacks(recording_of, machine, workload):
    if workload is None:
        check_the_whole_run(machine, recording_of(machine))
    else:
        workload.check(recording_of(machine).profile.of(workload.name))
