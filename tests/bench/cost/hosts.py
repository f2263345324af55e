"""The hosts that the profilers are measured on. Each starts its processes with `start`."""

import contextlib
import functools
import os
import pathlib
import random
import shutil
import subprocess
import time

from e2e import jvm_programs, language_programs, runtimes
from e2e import traced as traced_programs
from e2e.builds import WORKLOADS, Builds, toolchains
from e2e.rig import BUILD, WICK, running
from e2e.services import QUIET, free_port, wait_for_port

FOLDER = BUILD / "bench"
BINARIES, PROCESSES, PARTS = 200, 1000, 250


def kept(make):
    """Gives `make` a folder to fill, unless an earlier run has filled it."""

    @functools.cache
    def folder():
        path = FOLDER / make.__name__
        if not (path / "done").exists():
            path.mkdir(parents=True, exist_ok=True)
            make(path, lambda *words: subprocess.run(list(map(str, words)), cwd=path, check=True))
            (path / "done").touch()
        return path

    return folder


@kept
def services(folder, run):
    Builds(folder).go(toolchains("go")[-1], "go_http").replace(folder / "gateway")
    pom = jvm_programs.FOLDER / "pom.xml"
    run("mvn", "-q", "-B", "-f", pom, "dependency:copy-dependencies", f"-DoutputDirectory={folder}")
    javac = jvm_programs.home("openjdk-25") / "bin/javac"
    run(javac, "-cp", f"{folder}/*", "-d", folder, jvm_programs.FOLDER / "Service.java")
    names, choose = [f"module{n // 10}::function{n}" for n in range(300)], random.Random(1).choices
    (folder / "data.folded").write_text(
        "".join(f"{';'.join(choose(names, k=12))} 1\n" for _ in names)
    )


def mixed(start):
    """Five services under load, which between them keep two CPUs busy."""
    folder, ports = services(), [free_port() for _ in range(4)]
    start(folder / "gateway")
    start(
        WICK,
        "serve",
        "--no-auth",
        "--file",
        folder / "data.folded",
        "--listen",
        f"127.0.0.1:{ports[0]}",
    )
    gunicorn = [runtimes.program("apps-python", "gunicorn"), f"--bind=127.0.0.1:{ports[1]}"]
    start(*gunicorn, "--preload", "--workers=2", "shop", cwd=WORKLOADS / "python")
    modules = {**os.environ, "NODE_PATH": str(runtimes.home("apps-node") / "lib/node_modules")}
    start(
        runtimes.program("apps-node", "node"), WORKLOADS / "node/server.js", ports[2], env=modules
    )
    java = jvm_programs.home("openjdk-25") / "bin/java"
    start(java, "-Xmx256m", "-cp", f"{folder}:{folder}/*", "Service", ports[3])
    for port, path in zip(ports, ["api/v1/profile", "", "shops/main/search?text=1", ""]):
        wait_for_port(port)
        start(
            "wrk",
            "-t1",
            "-c2",
            "-d1000m",
            "-HAccept-Encoding: gzip",
            f"http://127.0.0.1:{port}/{path}",
        )
    time.sleep(20)  # for the JIT compilers


def idle(start):
    """A thousand processes, none of which wakes."""
    many(start, pause=2_000_000)


@kept
def project(folder, run):
    for number in range(40):
        (folder / f"unit{number}.c").write_text(f'#define WORK work{number}\n#include "job.c"\n')
    (folder / "Makefile").write_text(
        f"CFLAGS = -O2 -pipe -I{WORKLOADS}/native\nall: $(basename $(wildcard *.c))\n"
    )


def churn(start):
    """A parallel build, again and again."""
    start("sh", "-c", "while :; do make -B -j2; done", cwd=project())


@kept
def programs(folder, run):
    run("gcc", "-O2", "-c", WORKLOADS / "native/dozer.c")
    for number in range(BINARIES):
        run("objcopy", f"--redefine-sym=work=work{number}", "dozer.o", "renamed.o")
        run("gcc", "renamed.o", "-o", f"job{number}")


def many(start, pause=1000):
    """A thousand processes over 200 binaries, each of which works once a second."""
    for number in range(PROCESSES):
        start(programs() / f"job{number % BINARIES}", pause)
    time.sleep(1)


@kept
def program(folder, run):
    source = WORKLOADS / "native/part.cpp"
    run("g++", "-O2", "-g", "-fno-gnu-unique", "-c", source)
    # So that the linker keeps every copy of each template.
    run("ld", "-r", "--force-group-allocation", "part.o", "-o", "whole.o")
    run("objcopy", "--keep-global-symbol=none", "whole.o")
    run("g++", "-O2", "-DPROGRAM", source, *["whole.o"] * PARTS, "-o", "large")


def large(start):
    """One very large C++ program with debug information, busy all over its code."""
    start(program() / "large")


def languages(start):
    """A real program under load in each of PHP, Ruby, Perl, .NET and Elixir."""
    for each in language_programs.PROGRAMS[1:]:
        folder = FOLDER / each.__name__
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        each(start, folder)
    time.sleep(10)


def traced(start):
    """FastAPI, Express and Jetty under load, each with OpenTelemetry's stock instrumentation."""
    for service in traced_programs.SERVICES:
        port = free_port()
        start(*service(), port, env=traced_programs.environment())
        wait_for_port(port)
        for path in traced_programs.PATHS:
            start("wrk", "-t1", "-c1", "-d1000m", f"http://127.0.0.1:{port}{path}")
    time.sleep(10)


HOSTS = {each.__name__: each for each in (mixed, idle, churn, many, large, languages, traced)}


@contextlib.contextmanager
def hosting(*hosts):
    """Gives the ids of the processes that were started."""
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    with contextlib.ExitStack() as stack:
        pids = []

        def start(*command, **options):
            pids.append(stack.enter_context(running(*command, **QUIET, **options)).pid)

        for host in hosts:
            host(start)
        yield pids


def hardware():
    model = next(
        line for line in open("/proc/cpuinfo") if line.startswith(("model name", "CPU part"))
    )
    kernel = pathlib.Path("/proc/sys/kernel/osrelease").read_text().strip()
    return f"{os.cpu_count()} CPUs, {model.split(':')[1].strip()}, Linux {kernel}"
