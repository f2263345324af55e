"""What runs in a guest, and what its stacks must look like. A workload's name is its process's."""

import dataclasses
import shlex
import subprocess
import sys
from typing import Callable

from e2e.builds import WORKLOADS, toolchains
from e2e.python_programs import is_python, python_only
from e2e.rig import is_whole
from guests.machines import SYSROOT

GO_MAIN = ("runtime.goexit", "runtime.main", "main.main")
NO_FRAME_POINTERS = "-fomit-frame-pointer"
NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")
SIGNED = "-mbranch-protection=standard"


@dataclasses.dataclass
class Workload:
    name: str
    program: Callable  # takes a Programs, and gives a path in the guest
    arguments: str
    check: Callable  # takes the process's Profile
    milliseconds: int = 250  # of CPU time
    only_on: str = ""
    is_marked: bool = False  # on purpose, so it does not count towards the share of whole stacks


class Programs:
    """Builds for a guest's processor, and puts the result in its file system."""

    def __init__(self, build, files, processor):
        self.build, self.files, self.processor = build, files, processor
        self.compiler = "aarch64-linux-gnu-gcc" if processor == "arm64" else "gcc"

    def install(self, file):
        path = f"programs/{file.parent.name}/{file.name}"
        self.files.add_program(file, path)
        return f"/{path}"

    def c(self, source, *flags):
        return self.install(self.build.native(source, *flags, compiler=self.compiler))

    def cpp(self, source):
        if self.processor == "amd64":
            return self.install(self.build.native(source, "-static", compiler="g++"))
        target = ["--target=aarch64-linux-gnu", f"--sysroot={SYSROOT}", "-fuse-ld=lld", "-static"]
        target.append(f"--gcc-toolchain={SYSROOT}/usr")
        return self.install(self.build.native(source, *target, compiler="clang++-19"))

    def musl(self, source):
        if self.processor == "amd64":
            return self.install(self.build.native(source, "-static", compiler="musl-gcc"))
        musl = SYSROOT / "usr/lib/aarch64-linux-musl"
        headers = ["-nostdinc", f"-isystem{SYSROOT}/usr/include/aarch64-linux-musl"]
        parts = [musl / name for name in ("crt1.o", "crti.o", "libc.a", "crtn.o")]
        return self.c(source, "-static", "-nostdlib", *headers, *parts, "-lgcc", parts[2])

    def go(self, package, go):
        target = {"processor": "arm64", "cc": self.compiler} if self.processor == "arm64" else {}
        return self.install(self.build.go(go, package, **target))

    def python(self):
        # Modules in Python are the same on every processor, and are compiled already here.
        ask = "import functools, os, sys, threading, encodings.ascii\n"
        ask += "for module in list(sys.modules.values()):\n"
        ask += "  print(*(getattr(module, key, '') or '' for key in ('__file__', '__cached__')))"
        for path in subprocess.check_output(["/usr/bin/python3", "-ISc", ask], text=True).split():
            self.files.add(path, path)
        self.files.add(WORKLOADS / "python/cart.py", "cart.py")
        path = f"usr/bin/python3.{sys.version_info.minor}"
        self.files.add_program(self.files.source / path, path)
        return f"/{path}"

    def erlang(self):
        home = "usr/lib/erlang"
        self.files.add_folder(home)
        for program in ("beam.smp", "erlexec", "erl_child_setup"):
            self.files.add_libraries(next(self.files.source.glob(f"{home}/erts-*/bin/{program}")))
        return f"/{home}/bin/erl"

    def node(self):
        for package in ("acorn", "acorn-walk", "cjs-module-lexer", "undici"):
            self.files.add_folder(f"usr/share/nodejs/{package}")
        self.files.add_program(self.files.source / "usr/bin/node", "usr/bin/node")
        return "/usr/bin/node"


def installed(path):
    def add(programs):
        programs.files.add_program(programs.files.source / path, path)
        return f"/{path}"

    return add


def interpreted(path, flags, code, *chain, **options):
    """The last of the chain is where nearly all the time goes."""

    def check(profile):
        working = profile.through(chain[-1])
        assert working.total > profile.total / 3, repr(profile)
        working.require(0.98, "_start", "...", *chain)

    arguments = f"{flags} {shlex.quote(code)}"
    return Workload(path.rpartition("/")[2], installed(path), arguments, check, 1200, **options)


def c(source, *flags):
    return lambda programs: programs.c(source, *flags)


def mostly(*chain, least=0.97, within=(), sometimes=()):
    """Of the stacks that hold `within`, nearly all are whole and hold `chain`."""

    def check(profile):
        profile.through(*within).require(least, *chain)
        assert profile.share(*sometimes) > 0, repr(profile)

    return check


def both_threads(profile):
    profile.through("spin").require(0.99, "serve", "...", "compare", "...", "spin")
    # musl on arm64 reaches its start-up function by jumps alone.
    first = profile.where(lambda stack: stack[1] in ("_start", "libc_start_main_stage2"))
    assert 0.1 < first.through("main", "serve").total / profile.total < 0.9, repr(profile)
    heavy = profile.through("spin").share("compare", "heavy", "spin")
    assert 0.55 < heavy < 0.85, repr(profile)


def in_vdso(profile):
    def is_vdso(frame):
        return "vdso" in frame or frame.startswith("__kernel_")

    inside = profile.where(lambda stack: is_vdso(stack[-1]))
    inside.require(0.99, "main", "read_clock", "clock_gettime")


def always_marked(profile):
    generated = profile.through("[anonymous]")
    assert generated.total >= 20 and generated.where(is_whole).total == 0, repr(profile)


def in_python(*chain):
    frames = [name if " " in name or name == "..." else f"{name} (cart.py)" for name in chain]

    def check(profile):
        working = profile.through("Cart.total (cart.py)")
        assert working.total > profile.total / 3, repr(profile)
        python_only(working).require(0.99, *frames)
        # Each run of them takes the place of its native frame.
        placed = working.where(lambda stack: not is_python(stack[1]) and "[python]" not in stack)
        assert placed.total >= 0.97 * working.total, repr(working)

    return check


def in_erlang(profile):
    outer = ["init:start_em/1", "...", "erl_eval:exprs/6", "..."]
    for inner in ["lists:seq_loop/3"], ["beam_jit_call_bif", "...", "MD5Update"]:
        profile.through(*inner).require(0.98, *outer, *inner)


def across_cgo(profile):
    into_c = ["runtime.goexit", "...", "main.callC", "...", "runtime.cgocall", "...", "c_outer"]
    profile.through("c_spin").require(0.97, *into_c, "c_spin")
    profile.through("main.goSpin").require(0.97, *into_c, "...", "main.goCallback", "main.goSpin")


def go_workloads(go, prefix):
    def one(name, check, package="go", **options):
        return Workload(prefix + name, lambda built: built.go(package, go), name, check, **options)

    def through(switch, *before):
        return mostly(*before, "...", switch, least=0.95, within=[switch])

    total = "main.(*cart).total"
    return [
        one("split", mostly(*GO_MAIN, "...", total, within=[total], sometimes=[total, "main.mix"])),
        one("allocate", through("runtime.systemstack", "runtime.goexit"), milliseconds=500),
        one("grow", through("runtime.copystack", "runtime.goexit", "...", "runtime.morestack")),
        one("clock", through("time.now", *GO_MAIN, "main.readClock")),
        one("cgo", across_cgo, package="go_cgo"),
    ]


FRAMES = c("frames.c", NO_FRAME_POINTERS)
IN_HANDLER = mostly("main", "take_signals", "interrupted", "...", "on_signal", within=["on_signal"])
THROUGH_GENERATED = mostly("main", "[anonymous]", "spin", within=["spin"])
IN_KERNEL = mostly("main", "read_zeros", "read", "...", "vfs_read [k]", within=["vfs_read [k]"])
IN_PLT = mostly("main", "call_library", least=0.9, sometimes=["call_library", "rand_r@plt"])
REALIGNED = mostly("main", "large_frame", "realigned", "spin", within=["spin"])
IN_JAVASCRIPT = "function hot() { for (let i = 0; ; i = (i + 1) | 0); } hot()"
IN_ERLANG = "(fun F() -> lists:seq(1, 99999), erlang:md5(binary:copy(<<1>>, 499999)), F() end)()"
IN_THREAD = "import cart, threading; threading.Thread(target=cart.split).start()"

ALL = [
    Workload("with-fp", c("split.c", "-fno-omit-frame-pointer"), "", both_threads),
    Workload("without-fp", c("split.c", NO_FRAME_POINTERS), "", both_threads),
    Workload("no-tables", c("split.c", NO_FRAME_POINTERS, *NO_TABLES), "", both_threads),
    Workload("musl", lambda programs: programs.musl("split.c"), "", both_threads),
    Workload("signed", c("split.c", SIGNED), "", both_threads, only_on="arm64"),
    Workload("signed-bare", c("split.c", SIGNED, *NO_TABLES), "", both_threads, only_on="arm64"),
    Workload("signal", FRAMES, "signal", IN_HANDLER),
    Workload("signal-stack", FRAMES, "signal-stack", IN_HANDLER),
    Workload("signal-storm", FRAMES, "signal-storm", mostly("main", "raise_signals", least=0.9)),
    Workload("syscall", FRAMES, "syscall", IN_KERNEL),
    Workload("vdso", FRAMES, "vdso", in_vdso),
    Workload("plt", FRAMES, "plt", IN_PLT, milliseconds=800),
    Workload("realigned", FRAMES, "realigned", REALIGNED),
    Workload("threads", FRAMES, "threads", mostly(least=0.95)),
    Workload("deep", FRAMES, "deep 200", mostly("main", *["descend"] * 200, within=["spin"])),
    Workload("coroutine", c("coroutine.c"), "", mostly("task", "spin", within=["spin"])),
    Workload("generated", c("generated.c"), "", THROUGH_GENERATED),
    Workload("frameless", c("generated.c"), "frameless", THROUGH_GENERATED),
    Workload("moved", c("moved.c"), "middle", mostly("main", "serve", "spin", within=["spin"])),
    Workload("lost", c("generated.c"), "lost", always_marked, is_marked=True),
    Workload(
        "python",
        Programs.python,
        "-S /cart.py split",
        in_python("<module>", "split", "repeat", "checkout", "...", "Cart.total"),
        milliseconds=800,
    ),
    Workload(
        "python-thread",
        Programs.python,
        f"-Sc {shlex.quote(IN_THREAD)}",
        in_python("Thread.run (threading.py)", "split", "repeat", "checkout", "...", "Cart.total"),
        milliseconds=800,
    ),
    Workload(
        "node",
        Programs.node,
        f"-e {shlex.quote(IN_JAVASCRIPT)}",
        mostly("node::Start", "...", "hot ([eval])", within=["hot ([eval])"]),
        milliseconds=2500,
        only_on="arm64",
    ),
    Workload(
        "beam.smp",
        Programs.erlang,
        f"+S 1 +sbwt none -noshell -eval {shlex.quote(IN_ERLANG)}",
        in_erlang,
        milliseconds=12000,
        only_on="arm64",
        is_marked=True,  # while it boots, which here takes seconds
    ),
    interpreted(
        "usr/bin/perl",
        "-e",
        "sub hot { my $i; $i++ while 1 } sub outer { hot() } outer()",
        *[f"{name} (<eval>)" for name in ("<main>", "main::outer", "main::hot")],
    ),
    interpreted(
        "usr/bin/php8.2",
        "-n -r",
        "function hot() { for ($i = 0;; ++$i); } function outer() { hot(); } outer();",
        *[f"{name} (<eval>)" for name in ("outer", "hot")],
        only_on="arm64",
    ),
    interpreted(
        "usr/bin/ruby3.1",
        "--disable-gems -e",
        "def hot; i = 0; i += 1 while true; end; def outer; hot; end; outer",
        *[f"Object#{name} (<eval>)" for name in ("outer", "hot")],
        only_on="arm64",
    ),
]
for number, compiler in enumerate(toolchains("go")):
    ALL += go_workloads(compiler, f"go{number}-")


def workloads_of(machine):
    return [each for each in ALL if each.only_on in ("", machine.processor)]
