"""Java frames, in call order with the native ones, from JVMs that were given no flag for it."""

import json
import shutil
import subprocess

import pytest

from e2e import jvm_checks as checks
from e2e import jvm_programs as programs
from e2e import runtimes
from e2e.jvm_programs import JDKS, java, profile_when_ready, record_with_lines
from e2e.rig import NEW_NAMESPACE, record, wick

NEWEST = [jdk for jdk in JDKS if jdk != "debian"][-1]
OTHER_OPTIONS = [
    ["-XX:+UseSerialGC"],
    ["-XX:+UnlockExperimentalVMOptions", "-XX:+UseZGC"],
    ["-XX:+PreserveFramePointer"],
    ["-XX:-TieredCompilation"],
]


def in_full_run(*parameters):
    return parameters if runtimes.ALL else ()


@pytest.fixture(params=JDKS)
def jdk(request):
    return request.param


def run_frames(jdk, mode, *options, **recording):
    return profile_when_ready(*java(jdk, *options, "com.shop.Frames", mode), **recording)


@pytest.mark.parametrize(
    "options",
    [
        *in_full_run(pytest.param([], id="default")),
        pytest.param(["-Xint", "-Dwarm=1"], id="interpreted"),
        pytest.param(["-XX:TieredStopAtLevel=1"], id="c1"),
        pytest.param(["-Xrs", "-XX:+DisableAttachMechanism"], id="closed"),
    ],
)
def test_the_chain_its_lines_and_its_split(jdk, options):
    command = java(jdk, *options, "com.shop.Shop")
    checks.require_split(profile_when_ready(*command, seconds=1.5, recorder=record_with_lines))


def test_a_loop_with_no_record_is_not_blamed_on_another_inlined_method(jdk):
    command = [each for each in java(jdk, "-XX:+UseSerialGC") if each not in programs.flags_of(jdk)]
    profile = profile_when_ready(*command, "com.shop.Shop", seconds=1.5).through("JavaMain")
    profile.require(0.98, "com.shop.Shop.main")
    assert profile.share("com.shop.Shop.heavy") < 0.75, repr(profile)
    assert profile.share("com.shop.Shop.light") < 0.35, repr(profile)


def test_in_a_container(jdk, tmp_path):
    for name in ("usr", "etc", "proc"):
        (tmp_path / name).mkdir()
    for name in ("lib", "lib64"):
        (tmp_path / name).symlink_to(f"usr/{name}")
    shutil.copytree(programs.classes(), tmp_path / "app")
    tmp_path.chmod(0o755)
    prefix = "/usr/lib/jvm" if jdk == "debian" else runtimes.home(jdk)
    script = (
        f"mount --bind -o ro /usr usr && mount --bind -o ro /etc etc && mount -t proc proc proc &&"
        f" mount --mkdir --bind -o ro {prefix} .{prefix} && exec chroot --userspec=65534:65534 ."
        f" {programs.home(jdk)}/bin/java {' '.join(programs.flags_of(jdk))}"
        " -Xbatch -cp /app com.shop.Shop"
    )
    command = [*NEW_NAMESPACE, "--net", "sh", "-c", script]
    checks.require_split(
        profile_when_ready(*command, seconds=1.5, recorder=record_with_lines, cwd=tmp_path)
    )


def test_generated_classes_have_the_same_names_in_every_run(jdk):
    checks.require_stable_names(run_frames(jdk, "names", seconds=0.5), jdk)


def test_jni_in_both_directions(jdk):
    checks.require_jni(run_frames(jdk, "jni"))


@pytest.mark.parametrize(
    "options", [[], *in_full_run(["-XX:TieredStopAtLevel=3"], ["-Xint"])], ids=str
)
def test_prologues_epilogues_and_dispatch(jdk, options):
    checks.require_calls(run_frames(jdk, "calls", *options))


@pytest.mark.parametrize("options", [[], *in_full_run(*OTHER_OPTIONS)], ids=str)
def test_intrinsics_and_calls_into_the_jvm(jdk, options):
    if checks.version_of(jdk) == 8:
        options = [each.replace("ZGC", "G1GC") for each in options]
    checks.require_stubs(run_frames(jdk, "stubs", *options), jdk)


def test_exceptions(jdk):
    checks.require_exceptions(run_frames(jdk, "exceptions"))


def test_a_deoptimised_frame_keeps_its_line(jdk):
    profile = run_frames(jdk, "deoptimised", *checks.KEEP_AUDIT_APART, recorder=record_with_lines)
    checks.require_deoptimised(profile)


HEAPS = [
    ["-Xint"],
    ["-XX:+UseZGC"],
    *in_full_run(["-XX:-UseCompressedOops"], ["-XX:+UseSerialGC"], ["-Xmx40g"], ["-Xmx30g"]),
]


@pytest.mark.parametrize("options", [[], *HEAPS], ids=str)
@pytest.mark.parametrize("jdk", [each for each in JDKS if checks.version_of(each) >= 21])
def test_virtual_threads_keep_their_callers_and_their_carrier(jdk, options):
    # Long enough to outweigh the samples taken before the JVM has been read.
    checks.require_carrier(run_frames(jdk, "virtual", *options, seconds=3))


@pytest.mark.parametrize("counters", ["-XX:-UsePerfData", "-XX:+UsePerfData"])
def test_reused_memory_never_gives_a_stale_name(jdk, counters):
    profile = profile_when_ready(*java(jdk, counters, "com.shop.Churn"), seconds=2)
    verdicts, copies = programs.churn_verdicts(profile)
    assert verdicts["wrong"] == 0 and len(copies) > 10, (verdicts, len(copies))
    assert verdicts["right"] > verdicts["unnamed"]


def test_a_short_run_is_named_from_start_to_end(tmp_path):
    javac = programs.home(NEWEST) / "bin/javac"
    options = ["-J-XX:TieredStopAtLevel=1", "-encoding", "UTF-8"]
    profile = record("--", javac, *options, "-d", tmp_path, *programs.SOURCES)
    profile.require(0.95)
    assert profile.share("com.sun.tools.javac.Main.main") > 0.2
    assert programs.named_share(profile) >= 0.95


@pytest.mark.parametrize("way, service", [("class", "com.shop.Shop"), ("jar", "shop-api")])
def test_a_service_takes_its_program_s_name(tmp_path, way, service):
    arguments = ["--add-modules", "java.base", "com.shop.Shop"]
    if way == "jar":
        arguments = ["-jar", tmp_path / "shop-api.jar"]
        jar = [programs.home(NEWEST) / "bin/jar", "cfe", arguments[1], "com.shop.Shop"]
        subprocess.run([*jar, "-C", programs.classes(), "com"], check=True)
    state = ["--state-dir", tmp_path / "state"]
    command = java(NEWEST, *arguments, "private-argument")
    wick("agent", *state, "--rate", 99, "--", "timeout", "1.5", *command)
    answer = wick("get", service, *state, "--label", "runtime=jvm", "--json")
    assert answer.returncode == 0, answer.stdout
    assert "com.shop.Cart.total" in [
        row["name"] for row in json.loads(answer.stdout)["data"]["top"]
    ]
