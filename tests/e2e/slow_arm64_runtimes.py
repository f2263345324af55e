"""Java and JavaScript on arm64, under QEMU, held to the checks that they meet on x86-64.

tests/run-arm64 runs this.
"""

import pytest

from e2e import jvm_checks, jvm_programs, node_checks, node_programs
from e2e.runtimes import ALL
from guests import machines, runtimes
from guests.runtime_session import RATE, Case, run_cases

SPLIT = "/app/split.js"
LOAD_EVERY_MODULE = """(function load() {
  for (const name of require("module").builtinModules) if (/^[a-z]+$/.test(name)) require(name);
})()"""
INTERPRETED = ("-Xint", "-Dwarm=1")
C1 = ("-XX:TieredStopAtLevel=1",)
C2 = ("-XX:-TieredCompilation",)
SIGNED = ("-XX:UseBranchProtection=pac-ret",)
ZGC = ("-XX:-UseG1GC", "-XX:+UseZGC")
# With one CPU, the JVM would take the guest for a small machine and choose another collector.
G1 = ("-XX:+UseG1GC",)


def require_whole_and_named(profile, named_share):
    print(f"\n{profile.total} samples, {profile.whole_share():.2%} whole, {named_share:.2%} named")
    profile.require(0.98)
    assert named_share >= 0.98, profile.where(lambda stack: {"[jvm]", "[node]"} & set(stack))


def java(name, arguments, check, with_lines=False, milliseconds=500, **options):
    def check_pprof(pprof, process, jdk):
        profile = jvm_programs.read_pprof(pprof, RATE, with_lines).of(process)
        # On any processor, a virtual thread's stack cannot be walked while the JVM rewrites it.
        profile = profile.where(lambda stack: "thaw" not in stack)
        require_whole_and_named(profile, jvm_programs.named_share(profile))
        check(profile, jdk)

    return Case(name, (*G1, *arguments), check_pprof, milliseconds, **options)


def shop(name, *flags, **options):
    def check(profile, _):
        jvm_checks.require_split(profile)

    return java(name, (*flags, "com.shop.Shop"), check, True, 1000, **options)


def frames(name, require, *flags, warm_up=1500, **options):
    mode = name.partition("-")[0]
    needs_jdk = require in (jvm_checks.require_stubs, jvm_checks.require_stable_names)
    check = require if needs_jdk else lambda profile, _: require(profile)
    return java(name, (*flags, "com.shop.Frames", mode), check, warm_up=warm_up, **options)


def javascript(name, arguments, check, milliseconds=60000, **options):
    def check_pprof(pprof, process, _):
        by_name, by_line = node_checks.read_pprof(pprof)
        by_name = by_name.of(process)
        require_whole_and_named(by_name, node_programs.named_share(by_name))
        check(by_name, by_line.where(lambda stack: stack[0].split()[0] == process))

    return Case(name, arguments, check_pprof, milliseconds, **options)


def split(tier, **options):
    def check(by_name, by_line):
        node_checks.require_split(by_name, is_stripped=True)
        node_checks.require_lines(by_name, by_line, SPLIT)

    arguments = (*node_checks.TIERS[tier], SPLIT)
    return javascript(tier.replace(" ", "-"), arguments, check, 1200, **options)


def shape(name):
    def check(profile, _):
        node_checks.require_shape(profile, name, is_stripped=True)

    return javascript(name, ("/app/shapes.mjs", name, "400"), check)


def require_loading(profile, _):
    profile.through("load ([eval])").require(0.99, "_start", "...", "node::Start")
    assert profile.share("load ([eval])") > 0.5, profile


JAVA = [
    shop("interpreted", *INTERPRETED, in_ci=True),
    shop("c1", *C1, in_ci=True),
    shop("c2", *C2, in_ci=True),
    frames("calls", jvm_checks.require_calls, in_ci=True),
    frames("calls-interpreted", jvm_checks.require_calls, "-Xint"),
    frames("calls-profiled", jvm_checks.require_calls, "-XX:TieredStopAtLevel=3"),
    frames("calls-linked", jvm_checks.require_calls, "-XX:+PreserveFramePointer"),
    frames("calls-signed", jvm_checks.require_calls, *SIGNED, from_version=21),
    frames("jni", jvm_checks.require_jni),
    frames("jni-signed", jvm_checks.require_jni, *SIGNED, from_version=21),
    frames("stubs", jvm_checks.require_stubs, warm_up=4000),
    frames("stubs-zgc", jvm_checks.require_stubs, *ZGC, warm_up=4000, from_version=17),
    frames("exceptions", jvm_checks.require_exceptions),
    frames("names", jvm_checks.require_stable_names),
    frames(
        "deoptimised", jvm_checks.require_deoptimised, *jvm_checks.KEEP_AUDIT_APART, with_lines=True
    ),
    frames("virtual", jvm_checks.require_carrier, from_version=21),
]
JAVASCRIPT = [split(tier, in_ci=tier == "default") for tier in node_checks.TIERS]
JAVASCRIPT += [shape(name) for name in node_checks.SHAPES]
JAVASCRIPT.append(javascript("loading", ("-e", LOAD_EVERY_MODULE), require_loading, 1500))


MACHINES = [machine for machine in machines.chosen() if machine.processor == "arm64"]


def cases_of(machine, runtime):
    """With WICK_TEST_RUNTIMES=all, the first machine runs everything. Others run what CI does."""
    return [
        case
        for case in (JAVA if runtime.is_java else JAVASCRIPT)
        if case.from_version <= runtime.version
        if (case.in_ci and runtime.in_ci) or (ALL and machine == MACHINES[0])
    ]


RUNS = [
    (machine, runtime, case)
    for machine in MACHINES
    for runtime in runtimes.chosen()
    for case in cases_of(machine, runtime)
]


@pytest.fixture(scope="module")
def session_on(request, tmp_path_factory):
    """Each session runs only the cases that pytest has selected."""
    items = [each for each in request.session.items if each.path == request.path]
    selected = [each.callspec.params for each in items]
    sessions = {}

    def get(machine, runtime):
        key = (machine, runtime)
        if key not in sessions:
            sessions[key] = None  # so that one that hangs is not booted again for each test
            folder = tmp_path_factory.mktemp(f"{machine.name}-{runtime.name}-")
            cases = [each["case"] for each in selected if (each["machine"], each["runtime"]) == key]
            sessions[key] = run_cases(machine, runtime, cases, folder)
        assert sessions[key], f"{runtime.name} did not run on {machine.name}"
        return sessions[key]

    return get


@pytest.mark.parametrize("machine, runtime, case", RUNS, ids=lambda value: value.name)
def test_stacks(session_on, machine, runtime, case):
    session = session_on(machine, runtime)
    case.check(session.pprof, session.processes[case], runtime.name)
