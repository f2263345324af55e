"""The Go program that leaks on request, and the profiles that it takes of itself."""

import contextlib
import functools
import os
import subprocess

from e2e.builds import toolchains
from e2e.rig import Profile, running
from e2e.runtimes import ALL
from pprof_tool import pprof_top

STRIPPED = "-ldflags=-s -w"
MAIN = ("runtime.goexit", "runtime.main", "main.main", "main.obey")
NEWEST = toolchains("go")[-1]
# The go command downloads these.
RELEASES = "1.18.10 1.20.14 1.21.13 1.22.12 1.23.12 1.24.13 1.25.14 1.27.5".split()
WITH_C = (STRIPPED, "-buildmode=pie", "-tags=callbacks")
MORE_MODES = [
    (),
    (STRIPPED, "-buildmode=pie"),
    ("-ldflags=-s -w -extldflags=-static", "-tags=callbacks"),
    (STRIPPED, "-gcflags=all=-N -l"),
    (STRIPPED, "-race"),
]
BUILDS = [(go, (STRIPPED,)) for go in toolchains("go")]
BUILDS += [(NEWEST, WITH_C)]
if ALL:
    BUILDS += [(f"go{release}", (STRIPPED, "-tags=callbacks")) for release in RELEASES]
    BUILDS += [(go, flags) for go in toolchains("go") for flags in MORE_MODES]


def name_of(way):
    return " ".join([way[0], *way[1]])


@functools.cache
def command_of(go):
    if os.path.isabs(go):
        return go
    environment = {**os.environ, "GOTOOLCHAIN": go}
    root = subprocess.check_output([NEWEST, "env", "GOROOT"], env=environment, text=True, cwd="/")
    return f"{root.strip()}/bin/go"


def leaker(build, way=(NEWEST, (STRIPPED,))):
    return build.go(command_of(way[0]), "go_leaks", *way[1])


class Leaker:
    def __init__(self, process):
        self.process, self.pid = process, process.pid

    def do(self, *orders):
        """Returns once they are done."""
        for order in orders:
            print(order, file=self.process.stdin, flush=True)
            assert self.process.stdout.readline().strip() == order


@contextlib.contextmanager
def leaking(*command, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with running(*command, **pipes, **options) as process:
        yield Leaker(process)


def own_totals(path, index):
    """By function, with what it called."""
    unit = [] if index == "goroutine" else ["-unit=bytes"]
    rows, _ = pprof_top(path, f"-sample_index={index}", *unit)
    return {name: total for name, _, total in rows}


def heaviest(profile: Profile):
    return profile.stacks.most_common(1)[0][0]
