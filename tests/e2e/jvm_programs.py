"""The JDKs and Java programs that the tests profile."""

import collections
import contextlib
import functools
import pathlib
import re
import subprocess
import tempfile

from contract.uploads import samples_in
from e2e import runtimes
from e2e.builds import WORKLOADS
from e2e.rig import BUILD, Profile, record, running, wick

FOLDER = WORKLOADS / "jvm"
SOURCES = sorted((FOLDER / "com/shop").glob("*.java"))
OUTPUT = BUILD / "jvm-workloads"
# Debian links its build differently, and strips it.
JDKS = runtimes.names("openjdk") + (["debian"] if runtimes.ALL else [])
FAST_RATE = 3989  # enough samples in a second to tell 70% from 65%
INTO_JAVA = ("JavaCalls::call_helper",)


def home(jdk):
    if jdk == "debian":
        return pathlib.Path("/usr/lib/jvm/java-17-openjdk-amd64")
    return runtimes.home(jdk) / ("" if jdk == "openjdk-8" else "lib/jvm")


def compile_java(*arguments, folder=OUTPUT):
    javac = [home(JDKS[0]) / "bin/javac", "-J-XX:TieredStopAtLevel=1", "-Xlint:all", "-Werror"]
    subprocess.run([*javac, "-encoding", "UTF-8", "-d", folder, *arguments], check=True)


def build_workloads(compiler, folder):
    folder.mkdir(exist_ok=True)
    compile_java(*SOURCES, folder=folder)
    include = home(JDKS[0]) / "include"
    gcc = [compiler, "-O2", "-shared", "-fPIC", f"-I{include}", f"-I{include}/linux"]
    subprocess.run([*gcc, FOLDER / "frames.c", "-o", folder / "libframes.so"], check=True)


@functools.cache
def classes():
    build_workloads("gcc", OUTPUT)
    return OUTPUT


@functools.cache
def jetty_class_path():
    jars = OUTPUT / "jars"
    if not jars.exists():
        fetch = ["mvn", "-q", "-B", "dependency:copy-dependencies", f"-DoutputDirectory={jars}"]
        subprocess.run(fetch, cwd=FOLDER, check=True)
    compile_java("-cp", f"{jars}/*", FOLDER / "Service.java")
    return f"{OUTPUT}:{jars}/*"


def java_options(folder):
    # In the foreground, compilation is over by a known point however busy the machine is.
    common = ["-Xbatch", "-Xmx64m", "-XX:-UsePerfData"]
    return [*common, f"-Dlibrary={folder}/libframes.so", "-cp", folder]


def flags_of(jdk):
    # By default, JDK 8 does not record which inlined method a loop belongs to.
    recorded = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"]
    return recorded if jdk == "openjdk-8" else []


def java(jdk, *arguments):
    return [home(jdk) / "bin/java", *flags_of(jdk), *java_options(classes()), *arguments]


@contextlib.contextmanager
def ready(*command, **options):
    """A program from the moment that it says it is ready."""
    with running(*command, stdout=subprocess.PIPE, **options) as process:
        assert process.stdout.readline() == b"ready\n"
        yield process


def profile_when_ready(*command, seconds=1.0, recorder=record, **options):
    with ready(*command, **options) as process:
        return recorder("--pid", process.pid, "--duration", f"{seconds}s")


def record_with_lines(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        output = pathlib.Path(folder, "out.pb.gz")
        done = wick("record", "--rate", FAST_RATE, "-o", output, *arguments)
        assert output.exists(), done.stderr
        return read_pprof(output.read_bytes(), FAST_RATE)


def read_pprof(data, rate, with_lines=True):
    """A frame on a line of ours that ends in "// at: WORDS" is followed by " at WORDS"."""
    samples = samples_in(data)
    marks = {
        (source.name, number): f" at {line.partition('// at: ')[2]}"
        for source in SOURCES
        for number, line in enumerate(source.read_text().splitlines(), 1)
        if with_lines and "// at: " in line
    }
    stacks = collections.Counter()
    for frames, nanoseconds in samples:
        stack = tuple(name + marks.get((file, line), "") for name, file, line in frames)
        stacks[stack] += round(nanoseconds * rate / 1e9)
    return Profile(stacks)


def is_java(frame):
    return re.fullmatch(r"(?!lib)[\w$]+(\.[\w$]+)*\.([\w$]+|<init>|<clinit>)", frame) is not None


def named_share(profile):
    """Of all frames in generated code."""
    counts = collections.Counter()
    for stack, count in profile.stacks.items():
        for frame in stack[1:]:
            if frame in ("[jvm]", "[anonymous]"):
                counts["unnamed"] += count
            elif is_java(frame) or frame.endswith(" [stub]"):
                counts["named"] += count
    return counts["named"] / counts.total()


def churn_verdicts(profile):
    """Samples under com.shop.Churn's lanes: "right", "wrong" or "unnamed". And the copies seen."""
    verdicts, copies = collections.Counter(), set()
    for stack, count in profile.stacks.items():
        lane, below = re.search(r"Churn\.lane(\d)(.*)|$", ";".join(stack)).groups()
        numbers = set(map(int, re.findall(r"(?:Copy|work)(\d{7})", below or "")))
        copies |= numbers
        if len(numbers) > 1 or any(number % 3 != int(lane) for number in numbers):
            verdicts["wrong"] += count
        elif below:
            verdicts["unnamed" if "[jvm]" in below else "right"] += count
    return verdicts, copies
