"""What a guest does between booting and ending, and the profiles that it prints."""

import dataclasses
import os
import re

from e2e.rig import BUILD, WICK, Profile
from e2e.services import UNPACKED
from guests.boot import FileSystem, boot
from guests.machines import SYSROOT
from guests.workloads import Programs, workloads_of

TOOLS = {"amd64": (WICK, UNPACKED), "arm64": (BUILD / "arm64/wick", SYSROOT)}

# Only Linux 5.10 heeds the limits on locked memory. A sleep costs a guest's host nothing.
# The words after /later have those walkers loaded, and Python's is added as it appears.
# QEMU runs two CPUs by long turns, so the agent moves to the new CPU too, or it would fall behind.
SCRIPT = """
echo "LINUX $(uname -rm) $(grep -om1 paca /proc/cpuinfo)"
grep -m1 KernelPageSize /proc/self/smaps
cat > /workloads <<'EOF'
{workloads}
EOF
(ulimit -l 64; /wick record --rate 499 --log-level debug -o /workloads.folded -- sh /workloads)

{waits} all > /dev/null & waits=$!
{family} leak & leaks=$!
/wick agent --rate 99 --interval 1s --state-dir /waits --pid $waits --pid $leaks \\
  --type wall --type threads --type memory-growth --type alloc --type inuse &
while kill -0 $! && [ $(ls /waits/history 2> /dev/null | grep -c window$) -lt 4 ]; do sleep 1; done
kill -STOP $leaks; stopped=$(($(date +%s) + 1))000; sleep 3
kill $!; wait $!; kill -KILL $waits $leaks
types="wall threads memory-growth alloc inuse"
for type in $types; do /wick get --state-dir /waits --type $type -o /$type.folded; done
/wick get --state-dir /waits --type inuse --from $stopped -o /inuse.folded

cat > /later <<'EOF'
/named/python -Sc 'import time
def rest(): time.sleep(0.005)
for _ in range(20000): rest()' &
while kill -0 $! && [ $(grep -c "loaded again" /later.log) -lt 3 ]; do sleep 1; done
sleep 2; kill $!
EOF
/wick agent --rate 49 --log-level debug --state-dir /later.state --type wall --type memory-growth \\
  -- sh /later node java php ruby perl dotnet erl 2> /later.log
grep "loaded again\\|warning" /later.log
/wick get --state-dir /later.state --type wall -o /later.folded > /dev/null

cat > /hotplug <<'EOF'
for name in added returned; do
  echo 1 > /sys/devices/system/cpu/cpu1/online; sleep 3
  taskset -p 2 $PPID > /dev/null; taskset -p 2 $$ > /dev/null
  ln -s {frames} /named/$name; {allot} 200 /named/$name deep 3
  echo 0 > /sys/devices/system/cpu/cpu1/online
done
EOF
sleep 2  # for the maps of the first run to be freed
ulimit -l 8192
{unraisable} /wick agent --rate 499 --interval 1s --state-dir /state -- sh /hotplug
/wick get --state-dir /state -o /hotplug.folded > /dev/null

for name in workloads $types later hotplug; do echo BEGIN $name; cat /$name.folded; echo END; done
"""


@dataclasses.dataclass
class Session:
    console: str

    @property
    def log(self):
        return re.sub(r"BEGIN \S+\n.*?END\n", "", self.console, flags=re.DOTALL)

    def profile(self, name):
        folded = re.search(rf"BEGIN {name}\n((?:.+ \d+\n)+)END", self.console)
        assert folded, self.log[-6000:]
        return Profile.parse(folded[1])


def files_with_wick(folder, processor):
    files = FileSystem(folder, processor)
    wick, packages = TOOLS[processor]
    assert os.path.exists(wick), f"there is no {wick}: run tests/run-kernels"
    files.add_program(wick, "wick")
    files.add_program(next(packages.glob("**/bin/busybox")), "bin/busybox")
    return files


def run_session(machine, build, folder):
    files = files_with_wick(folder, machine.processor)
    programs, commands = Programs(build, files, machine.processor), []
    tools = {name: programs.c(f"{name}.c") for name in ("allot", "family", "frames", "unraisable")}
    tools["waits"] = programs.cpp("waits.cpp")
    (files.root / "named").mkdir()
    for each in workloads_of(machine):
        (files.root / "named" / each.name).symlink_to(each.program(programs))
        commands.append(f"{tools['allot']} {each.milliseconds} /named/{each.name} {each.arguments}")
    initrd = files.pack(SCRIPT.format(workloads="\n".join(commands), **tools))
    console = boot(machine, initrd)
    initrd.unlink()
    (folder / "console").write_text(console)
    return Session(console)
