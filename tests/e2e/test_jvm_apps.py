"""javac and Jetty under load, beside JFR. They run only when WICK_TEST_RUNTIMES is "all"."""

import collections
import re
import subprocess
import zipfile

import pytest

from e2e import runtimes
from e2e.jvm_programs import home, is_java, jetty_class_path, named_share
from e2e.rig import record, running
from e2e.services import QUIET, free_port, wait_for_port

__test__ = runtimes.ALL

SECONDS = 30  # JFR takes some 30 samples of Jetty a second
WITH_JFR = ["openjdk-11", "openjdk-17", "openjdk-21", "openjdk-25"]


@pytest.fixture(params=WITH_JFR)
def jdk(request):
    return request.param


def shares(counts):
    return collections.Counter({name: count / counts.total() for name, count in counts.items()})


def event(jdk):
    """JDK 25 can sample by CPU time. ExecutionSample also counts threads that wait for a CPU."""
    return "CPUTimeSample" if jdk == "openjdk-25" else "ExecutionSample"


def self_time(jdk, profile):
    """As JFR counts: by the last Java frame, and for ExecutionSample not in native code."""
    counts = collections.Counter()
    for stack, count in profile.stacks.items():
        frames = [frame for frame in stack if not frame.endswith((" [k]", " [stub]"))]
        if event(jdk) == "CPUTimeSample":
            frames = list(filter(is_java, frames))
        # JFR takes no sample of a thread that is in the JVM's own code, as these two always are.
        if (
            frames
            and is_java(frames[-1])
            and not frames[-1].endswith((".Unsafe.park", ".Unsafe.unpark"))
        ):
            counts[frames[-1]] += count
    return shares(counts)


def jfr_self_time(jdk, recording):
    command = [home(jdk) / "bin/jfr", "print", "--events", event(jdk), "--stack-depth", "1"]
    text = subprocess.run([*command, recording], capture_output=True, text=True, check=True).stdout
    leaves = re.findall(r"stackTrace = \[\s+([^\s(]+)\(", text)
    print(f"JFR took {len(leaves)} samples")
    return shares(collections.Counter(leaves))


def check(title, profile, ours, theirs):
    whole, named = profile.whole_share(), named_share(profile)
    print(f"{title}: of {profile.total} samples {whole:.2%} are whole; {named:.3%} are named")
    top = [name for each in (ours, theirs) for name, _ in each.most_common(5)]
    for name in dict.fromkeys(top):
        print(f"  Wick {ours[name]:5.1%}  JFR {theirs[name]:5.1%}  {name}")
    profile.require(0.98)
    assert named >= 0.98
    assert all(abs(ours[name] - theirs[name]) < 0.05 for name in top)
    # These profiles are flat, so sampling noise alone reorders the first few.
    assert len(dict(theirs.most_common(5)).keys() & dict(ours.most_common(10)).keys()) >= 3


@pytest.fixture
def settings(jdk, tmp_path):
    """For JFR: execution samples and nothing else, as often as it will."""
    pace = "throttle" if event(jdk) == "CPUTimeSample" else "period"
    (tmp_path / "samples.jfc").write_text(
        f'<?xml version="1.0"?><configuration version="2.0"><event name="jdk.{event(jdk)}">'
        f'<setting name="enabled">true</setting><setting name="{pace}">2 ms</setting>'
        "</event></configuration>"
    )
    return f"settings={tmp_path}/samples.jfc", f"filename={tmp_path}/out.jfr"


def test_javac(jdk, tmp_path, settings):
    with zipfile.ZipFile(home(jdk) / "lib/src.zip") as archive:
        wanted = re.compile(r"java.base/java/util/(concurrent|regex|stream)/\w+\.java")
        sources = [archive.extract(n, tmp_path) for n in archive.namelist() if wanted.fullmatch(n)]
    javac = [home(jdk) / "bin/javac", f"-J-XX:StartFlightRecording={','.join(settings)}"]
    options = [
        "-nowarn",
        "-d",
        tmp_path / "out",
        "--patch-module",
        f"java.base={tmp_path}/java.base",
    ]
    profile = record("--", *javac, *options, *sources)
    assert list(tmp_path.glob("out/java/util/regex/Pattern.class"))
    ours = self_time(jdk, profile.through("com.sun.tools.javac.Main.main"))
    check(f"javac on {jdk}", profile, ours, jfr_self_time(jdk, tmp_path / "out.jfr"))


@pytest.mark.parametrize(
    "jdk, threads",
    [(jdk, "platform") for jdk in WITH_JFR] + [(jdk, "virtual") for jdk in WITH_JFR[2:]],
)
def test_jetty(jdk, threads, tmp_path, settings):
    port = free_port()
    command = [home(jdk) / "bin/java", "-cp", jetty_class_path(), "Service", port, threads]
    with running(*command, **QUIET) as server:

        def jcmd(*arguments):
            subprocess.run(
                [home(jdk) / "bin/jcmd", str(server.pid), *arguments], check=True, **QUIET
            )

        wait_for_port(port)
        load = ["wrk", "-t1", "-c2", "-HAccept-Encoding: gzip", f"http://127.0.0.1:{port}/"]
        subprocess.run([*load, "-d5s"], check=True, **QUIET)
        jcmd("JFR.start", "name=test", *settings)
        with running(*load, "-d300s", **QUIET):
            profile = record("--pid", server.pid, "--duration", f"{SECONDS}s")
        jcmd("JFR.stop", "name=test")
    served = profile.through("Service.doGet")
    assert served.total > 0.1 * profile.total
    entry = "java.lang.VirtualThread.run" if threads == "virtual" else "java.lang.Thread.run"
    served.require(0.98, entry, "...", "org.eclipse.jetty.server.Server.handle")
    ours = self_time(jdk, profile)
    check(
        f"Jetty on {jdk}, {threads} threads",
        profile,
        ours,
        jfr_self_time(jdk, tmp_path / "out.jfr"),
    )
