"""How each service is built and started, and how its own functions are found and timed."""

import hashlib
import os
import pathlib
import re
import shutil
import subprocess
import zipfile
from typing import Callable, NamedTuple

from bench.recordings import JDK, node
from e2e import go_programs, jvm_programs, runtimes

SERVICES = pathlib.Path(__file__).parent / "services"


def build_python(folder, program, cache):
    python = runtimes.program("apps-python", "python")
    return [python, python.with_name("gunicorn"), "shop.wsgi"]


def build_go(folder, program, cache):
    command = [go_programs.NEWEST, "build", "-buildvcs=false", "-o", program]
    subprocess.run(command, cwd=folder, check=True)
    return [folder / program]


def build_java(folder, program, cache):
    tools = jvm_programs.home(JDK) / "bin"
    if not (cache / "jars").exists():
        fetch = ["mvn", "-q", "-B", "dependency:copy-dependencies"]
        subprocess.run([*fetch, f"-DoutputDirectory={cache}/jars"], cwd=folder, check=True)
    shutil.copytree(cache / "jars", folder / "lib")
    javac = [tools / "javac", "-J-XX:TieredStopAtLevel=1", "-cp", "lib/*", "-d", "classes"]
    subprocess.run([*javac, *folder.rglob("*.java")], cwd=folder, check=True)
    with zipfile.ZipFile(folder / f"lib/{program}.jar", "w") as jar:
        for path in sorted(folder.glob("classes/**/*.class")):
            # Undated, so that the same source gives the same jar.
            entry = zipfile.ZipInfo(str(path.relative_to(folder / "classes")))
            jar.writestr(entry, path.read_bytes())
    options = ["-Xmx256m", "-XX:+UseG1GC", "-XX:-UsePerfData"]
    options += ["-Xbatch", "-XX:CompileThresholdScaling=0.05"]  # So that it warms up in seconds.
    return [tools / "java", *options, "-cp", "lib/*", "com.shop.Main"]


def build_node(folder, program, cache):
    executable, packages, _ = node()
    (folder / "node_modules").symlink_to(packages)
    return [executable, "server.js"]


def build_cpp(folder, program, cache):
    compiler = ["g++", "-std=c++20", "-O2", "-g", "-pthread", "-fPIC"]
    headers = "".join(path.read_text() for path in sorted(folder.glob("*.hpp")))
    objects = {}
    for source in sorted(folder.glob("*.cpp")):
        key = hashlib.sha256(f"{compiler}{source}{headers}{source.read_text()}".encode())
        built = objects[source.stem] = cache / f"{key.hexdigest()}.o"
        if not built.exists():
            subprocess.run([*compiler, "-c", source.name, "-o", built], cwd=folder, check=True)
    library = ["-shared", objects.pop("codec"), "-o", "libcodec.so"]
    libraries = ["-L.", "-Wl,-rpath,$ORIGIN", "-lcodec", "-lmicrohttpd", "-lre2", "-lz"]
    for arguments in (library, [*objects.values(), *libraries, "-o", program]):
        subprocess.run([*compiler, *arguments], cwd=folder, check=True)
    return [folder / program]


class Language(NamedTuple):
    build: Callable  # returns the command that starts the service
    size: int  # of the catalog and of each order, so that a request takes 1 to 2 ms
    mix: tuple[int, int, int]  # searches, checkouts and reports
    warm_up: float  # seconds of CPU
    timer: str  # the file that only a timed build has
    function: str  # matches a whole function, with its name in the group `name`
    timed: str  # what replaces that in a timed build
    imports: tuple[str, str] = (r"\A", "")  # where a file imports the timer, and how


LANGUAGES = {
    "python": Language(
        build_python,
        size=3,
        mix=(3, 5, 2),
        warm_up=1,
        timer="timer.py",
        function=r"^(?P<indent> *)def (?P<name>\w+)\(.*\n((?P=indent) .*\n|\n)+",
        timed=r'\g<indent>@timed("\g<name>")\n\g<0>',
        imports=(r"\A", "from timer import timed\n"),
    ),
    "go": Language(
        build_go,
        size=12,
        mix=(2, 3, 5),
        warm_up=0.5,
        timer="timer/timer.go",
        function=r"^(?P<head>func (\(.*?\) )?(?!main\()(?P<name>\w+)\(.*\{\n)(?P<body>(.*\n)*?)\}$",
        timed=r'\g<head>defer timer.Enter("\g<name>")()\n\g<body>}',
        imports=(r"^package \w+\n", r'\g<0>import "example.com/shop/timer"\n'),
    ),
    "java": Language(
        build_java,
        size=16,
        mix=(2, 6, 2),
        warm_up=7,
        timer="com/shop/Timer.java",
        function=r"^(?P<head>  \w[^(=\n]* (?!main\()(?P<name>[a-z]\w*)\([^{;]*\{\n)"
        r"(?P<body>(.*\n)*?)  \}$",
        timed=r'\g<head>try (var timer = new com.shop.Timer("\g<name>")) {\n\g<body>}}',
    ),
    "node": Language(
        build_node,
        size=12,
        mix=(5, 3, 2),
        warm_up=2.5,
        timer="timer.js",
        # A handler has no name, and goes by its route.
        function=r'^(?P<head>(function |router\.\w+\(")(?P<name>[\w/]+).*\{\n)'
        r"(?P<body>(.*\n)*?)\}",
        timed=r'\g<head>using timer = require.main.require("./timer")("\g<name>");\n\g<body>}',
    ),
    "cpp": Language(
        build_cpp,
        size=16,
        mix=(4, 4, 2),
        warm_up=0.5,
        timer="timer.hpp",
        function=r"^(?P<head>\w[^(\n]* (?!main\()(?P<name>\w+)\([^{;]*\{\n)(?P<body>(.*\n)*?)\}$",
        timed=r'\g<head>const Timer timer("\g<name>");\n\g<body>}',
        imports=(r"\A", '#include "timer.hpp"\n'),
    ),
}


def sources_of(language, side):
    root = SERVICES / language
    files = (path for path in root.rglob("*") if path.is_file() and path.suffix != ".pyc")
    sources = {os.path.relpath(path, root): path.read_text() for path in sorted(files)}
    del sources[LANGUAGES[language].timer]
    for edit in side.edits:
        sources = edit.apply(sources)
    return sources


def own_functions(language, sources):
    """The file, first line and last line of each, by name."""
    functions = {}
    for path, text in sources.items():
        for found in re.finditer(LANGUAGES[language].function, text, re.MULTILINE):
            assert found["name"] not in functions, f"two functions are called {found['name']}"
            first = text.count("\n", 0, found.start()) + 1
            functions[found["name"]] = (path, first, first + found[0].rstrip().count("\n"))
    return functions


def with_timers(language, sources):
    how = LANGUAGES[language]
    timed = {how.timer: (SERVICES / language / how.timer).read_text()}
    for path, text in sources.items():
        text, count = re.subn(how.function, how.timed, text, flags=re.MULTILINE)
        timed[path] = re.sub(*how.imports, text, flags=re.MULTILINE) if count else text
    return timed


def install(language, sources, side, root):
    """Replaces what was in the side's folder. Returns that folder and the command to run there."""
    folder, cache = root / language / side.folder, root / "cache"
    shutil.rmtree(folder, ignore_errors=True)
    cache.mkdir(parents=True, exist_ok=True)
    for path, text in sources.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder, LANGUAGES[language].build(folder, side.program, cache)
