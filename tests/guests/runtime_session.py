"""Records Java or JavaScript programs in an arm64 guest, with the runtime in a root of its own."""

import base64
import dataclasses
import re
import shlex
import shutil
from typing import Callable

from e2e import jvm_programs, node_programs
from guests.boot import FileSystem, boot
from guests.session import files_with_wick

RATE = 1999

# Wick is slow to start here, so one recording takes every program. Each waits, stopped, for its
# turn. It has the lowest priority, so its CPU time passes only while Wick has nothing to do.
SCRIPT = """
mkdir -p /runtime/proc /runtime/dev /runtime/tmp
mount -t proc proc /runtime/proc; mount -t devtmpfs dev /runtime/dev
mkfifo /output

ticks() {{ read -r stat 2>&- < /proc/$1/stat && set -- $stat && used=$((${{14}} + ${{15}})); }}
run_for() {{
  kill -CONT $1; ticks $1; last=$((used + $2 / 10))
  while ticks $1 && [ $used -lt $last ]; do sleep 0.1; done
  kill -STOP $1
}}
start() {{
  warm_up=$1; milliseconds=$2; shift 2
  chroot /runtime "$@" > /output &
  read -r ready < /output; run_for $! $warm_up; renice 19 -p $(ls /proc/$!/task)
  scope="$scope --pid $!"; turns="$turns $!:$milliseconds"
}}

{starts}
/wick record --rate {rate} -o /profile.pb.gz $scope 2> /log & wick=$!
while kill -0 $wick && ! grep -qs recording /log; do sleep 0.1; done
for turn in $turns; do run_for ${{turn%:*}} ${{turn#*:}}; done
kill $wick; wait $wick; cat /log
echo BEGIN; base64 /profile.pb.gz; echo END
"""
NODE_PRELUDE = """if (require("worker_threads").isMainThread) {{
  process.title = "{name}";
  require("fs").writeSync(1, "ready\\n");
}}"""


@dataclasses.dataclass(frozen=True)
class Case:
    name: str
    arguments: tuple
    check: Callable  # takes the recording as pprof, the case's process, and the runtime's name
    milliseconds: int  # of CPU time that are recorded, at most
    warm_up: int = 0  # the milliseconds before those, from when it says "ready"
    in_ci: bool = False
    from_version: int = 0


@dataclasses.dataclass
class RuntimeSession:
    console: str
    processes: dict  # their names, by case

    @property
    def pprof(self):
        text = re.search(r"BEGIN\n([\w+/=\n]+)\nEND", self.console)
        assert text, self.console[-6000:]
        return base64.b64decode(text[1])


def add_java(files, runtime, processes):
    """Gives the command that starts each process under its name."""
    home = f"usr/lib/jvm/java-{runtime.version}-openjdk-arm64"
    for folder in (home, f"etc/java-{runtime.version}-openjdk"):
        files.add_folder(folder)
    # Each is 15 MB for the guest to unpack, and serves options that no test gives.
    for archive in (files.root / home).glob("lib/server/classes_*.jsa"):
        archive.unlink()
    for part in ("bin/java", "lib/libjli.so", "lib/jli/libjli.so", "lib/server/libjvm.so"):
        if (files.source / home / part).exists():
            files.add_libraries(files.source / home / part)
    jvm_programs.build_workloads("aarch64-linux-gnu-gcc", files.root / "app")
    for name in processes:
        (files.root / name).symlink_to(f"{home}/bin/java")
    return [[f"/{name}", *jvm_programs.java_options("/app")] for name in processes]


def add_node(files, runtime, processes):
    shutil.copytree(node_programs.SCRIPTS, files.root / "app")
    files.add_program(files.source / "usr/bin/node", "usr/bin/node")
    files.add_folder("usr/share/nodejs")
    for name in processes:
        (files.root / f"{name}.js").write_text(NODE_PRELUDE.format(name=name))
    return [["/usr/bin/node", "--require", f"/{name}.js"] for name in processes]


def run_cases(machine, runtime, cases, folder):
    assert runtime.tree.exists(), f"there is no {runtime.tree}: run tests/install-guests"
    files = files_with_wick(folder, machine.processor)
    own = FileSystem(folder, machine.processor)
    own.root, own.source = own.root / "runtime", runtime.tree
    processes = {case: f"case{number}" for number, case in enumerate(cases)}
    commands = (add_java if runtime.is_java else add_node)(own, runtime, processes.values())
    starts = [
        f"start {case.warm_up} {case.milliseconds} {shlex.join([*command, *case.arguments])}"
        for case, command in zip(cases, commands)
    ]
    initrd = files.pack(SCRIPT.format(rate=RATE, starts="\n".join(starts)))
    console = boot(machine, initrd)
    initrd.unlink()
    (folder / "console").write_text(console)
    return RuntimeSession(console, processes)
