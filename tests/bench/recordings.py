"""Records real Java, Python and Node.js programs at a high rate, for benchmarks to draw from."""

import os
import pathlib
import subprocess
import tempfile
import zipfile

from e2e import runtimes
from e2e.builds import WORKLOADS
from e2e.jvm_programs import OUTPUT, compile_java, home, jetty_class_path
from e2e.rig import running
from e2e.services import QUIET, free_port, wait_for_port
from program import BUILD

JDK = "openjdk-25"


def record(path, rate, *target, **options):
    flags = ["--config=", "--memory-limit=8GiB", f"--rate={rate}", "-o", path]
    subprocess.run([BUILD / "wick", "record", *flags, *map(str, target)], check=True, **options)


def record_server(path, rate, seconds, command, route, **options):
    port = free_port()
    with running(*command, port, **QUIET, **options) as server:
        wait_for_port(port)
        load = ["wrk", "-t1", "-c8", "-d1h", "-HAccept-Encoding: gzip"]
        with running(*load, f"http://127.0.0.1:{port}{route}", **QUIET):
            record(path, rate, "--pid", server.pid, "--duration", f"{seconds}s")


def node():
    packages = runtimes.home("apps-node") / "lib/node_modules"
    return runtimes.program("apps-node", "node"), packages, {**os.environ, "NODE_PATH": packages}


def django(path, rate, seconds):
    python = runtimes.program("apps-python", "python")
    record(path, rate, "--", python, WORKLOADS / "python/admin.py", seconds)


def express(path, rate, seconds):
    program, _, env = node()
    command = [program, WORKLOADS / "node/server.js"]
    record_server(path, rate, seconds, command, "/shops/main/search?text=1", env=env)


def typescript(path, rate, seconds):
    program, packages, env = node()
    folders = sorted(packages.glob("express/node_modules/*/lib")) + [packages / "express/lib"]
    record(path, rate, "--", program, WORKLOADS / "node/compile.js", seconds, *folders, env=env)


def jetty(path, rate, seconds):
    command = [home(JDK) / "bin/java", "-cp", jetty_class_path(), "Service"]
    record_server(path, rate, seconds, command, "/")


def javac(path, rate, seconds):
    OUTPUT.mkdir(exist_ok=True)
    compile_java(WORKLOADS / "jvm/Compile.java")
    packages = ["java/util/concurrent", "java/util/regex", "java/util/stream", "java/time"]
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(home(JDK) / "lib/src.zip") as jar:
        for name in jar.namelist():
            if str(pathlib.Path(name).parent).removeprefix("java.base/") in packages:
                jar.extract(name, folder)
        java = [home(JDK) / "bin/java", "-cp", OUTPUT, "Compile", seconds, f"{folder}/java.base"]
        record(path, rate, "--", *java, *packages, stdout=subprocess.DEVNULL)


PROGRAMS = {each.__name__: each for each in (django, jetty, express, javac, typescript)}


def recording(folder, name, rate, seconds):
    """The program's pprof file in `folder`, which is recorded only if it is not there."""
    path = folder / f"{name}.pb.gz"
    if not path.exists():
        PROGRAMS[name](path, rate, seconds)
    return path
