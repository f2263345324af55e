"""Each sample has its thread's name and current span, from SDKs that were not changed for it."""

import collections
import http.client
import os
import time

import pytest

from e2e import jvm_checks, jvm_programs, runtimes, traced
from e2e.builds import toolchains
from e2e.rig import WICK, wait_for, wick
from e2e.traced import FOLDER, record, share, spans_in, wrong_labels

POOL = "pricing-worker-of-the-shop-*"
ROOT, CHILD = "GET /größe", "price €"
JDKS = runtimes.names("openjdk")


def check_nested(tmp_path, *command, thread=None, sdk="traced", least=0.95):
    moments, done = record(tmp_path, "--", *command, env=traced.environment(sdk))
    spans = spans_in(done.stdout)
    assert wrong_labels(moments, spans) == []
    # Wick finds the SDK while the first few spans run.
    began = min(each["start"] for each in spans.values())
    moments = [each for each in moments if each.time > began + 300_000_000]
    assert share(moments, "in_root", span_name=ROOT, endpoint=ROOT) >= least
    assert share(moments, "in_child", span_name=CHILD) >= least
    assert share(moments, "outside", span_id=None) >= 0.98
    assert not thread or share(moments, "in_child", thread=thread) >= 0.95
    return share(moments, "in_child", endpoint=ROOT)


@pytest.mark.parametrize("python", runtimes.names("python"))
def test_python(python, tmp_path):
    sdk = "traced-older" if python in ("python-3.8", "python-3.9") else "traced"
    command = [runtimes.program(python, "python"), FOLDER / "nested.py", 1.5]
    with_endpoint = check_nested(tmp_path, *command, thread=POOL, sdk=sdk)
    # Without the GIL, nothing leads from a span to its parent.
    assert with_endpoint >= 0.95 or python.endswith("t")


def java(jdk, *arguments):
    flags = ["-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8", *jvm_programs.flags_of(jdk)]
    return [jvm_programs.home(jdk) / "bin/java", *flags, "-cp", traced.class_path(), *arguments]


@pytest.mark.parametrize("jdk", JDKS)
def test_java(jdk, tmp_path):
    assert check_nested(tmp_path, *java(jdk, "Nested", 1.5), thread=POOL) >= 0.9


HEAPS = ["-XX:+UseZGC"]
if runtimes.ALL:
    HEAPS += ["-XX:-UseCompressedOops", "-XX:-CompactStrings", "-XX:+UseSerialGC", "-Xmx30g"]


@pytest.mark.parametrize("heap", HEAPS)
@pytest.mark.parametrize("jdk", [each for each in JDKS if jvm_checks.version_of(each) >= 21])
def test_virtual_threads(jdk, heap, tmp_path):
    check_nested(tmp_path, *java(jdk, heap, "Nested", 1.5, "virtual"))


def node_version(name):
    return int(name.removeprefix("nodejs-"))


@pytest.mark.parametrize("node", [n for n in runtimes.names("nodejs") if node_version(n) >= 24])
def test_node(node, tmp_path):
    command = [runtimes.program(node, "node"), FOLDER / "nested.js", 1.5]
    assert check_nested(tmp_path, *command) >= 0.9


def doctor_says(start, *command, **options):
    process = start(*command, **options)
    time.sleep(1.5)
    return wick("doctor", "--config=", "--pid", process.pid).stdout


def test_doctor_names_a_node_that_cannot_be_read(start):
    script = "const { tracer } = require('./exported.js'); for (;;) tracer.startSpan('work')"
    command = [runtimes.program("nodejs-18", "node"), "-e", script]
    said = " ".join(doctor_says(start, *command, cwd=FOLDER, env=traced.environment()).split())
    assert "V8 10.2" in said and "Node.js 24" in said


def test_doctor_names_an_sdk_that_cannot_be_read(start):
    script = (
        "import exported, opentelemetry.context as c; c._RUNTIME_CONTEXT = 1; exported.spin(1e5)"
    )
    command = [runtimes.program("traced", "python"), "-c", script]
    assert "Python SDK 1.46.1" in " ".join(doctor_says(start, *command, cwd=FOLDER).split())


@pytest.mark.parametrize("go", toolchains("go") + os.environ.get("WICK_TEST_GO", "").split())
def test_go(go, build, tmp_path):
    moments, _ = record(tmp_path, "--", build.go(go, "go_labels"))
    assert share(moments, "main.gold", tier="gold", span_name="GET /cart", service_name=None) > 0.9
    assert share(moments, "main.outside", tier=None, span_id=None) == 1
    orders = {each.labels["order_id"] for each in moments if "order_id" in each.labels}
    assert len(orders) == 201 and "[other]" in orders
    for labels in (each.labels for each in moments):
        if labels.get("order_id", "[other]") != "[other]":
            assert int(labels["span_id"], 16) == int(labels["order_id"])


LIBRARIES = {
    "program": None,
    "dynamic": ["-mtls-dialect=gnu"],
    "descriptor": ["-mtls-dialect=gnu2"],
    "dynamic descriptor": ["-mtls-dialect=gnu2", "-DLARGE"],
    "offset": ["-ftls-model=initial-exec"],
}


@pytest.mark.parametrize("model", LIBRARIES)
def test_a_published_record(model, build, tmp_path):
    command = [build.native("publisher.c", "-rdynamic")]
    if LIBRARIES[model]:
        library = build.native("publisher.c", "-DLIBRARY", "-shared", "-fPIC", *LIBRARIES[model])
        command = [build.native("publisher.c", "-DLOADER"), library]
    moments, _ = record(tmp_path, "--", *command)
    ids = {"trace_id": "ab" + 29 * "0" + "1", "span_id": "cd" + 13 * "0" + "2"}
    assert share(moments, "in_span", thread="pricing-*", **ids) >= 0.9
    assert share(moments, "in_invalid_span", span_id=None) == 1
    assert share(moments, "outside", span_id=None) == 1


def test_one_setting_turns_it_all_off(build, tmp_path):
    program = build.native("publisher.c", "-rdynamic")
    moments, _ = record(tmp_path, "--sample-labels=false", "--", program)
    assert len(moments) > 100 and not any(each.labels for each in moments)


def exported(path, moments):
    wanted = {each.labels.get(key) for each in moments for key in ("span_id", "root_span_id")}
    wait_for(lambda: wanted - {None} <= spans_in(path.read_text()).keys(), "the spans", 10)
    return spans_in(path.read_text())


@pytest.mark.parametrize("service", traced.SERVICES, ids=lambda each: each.__name__)
def test_a_service_by_endpoint(service, start, tmp_path):
    server, port = traced.serve(start, service, open(tmp_path / "spans", "w"))
    with traced.load(port):
        time.sleep(1)
        moments, _ = record(tmp_path, "--pid", server.pid, "--duration", "6s")
    time.sleep(0.3)
    spans = exported(tmp_path / "spans", moments)
    assert wrong_labels(moments, spans) == []
    by_endpoint = collections.Counter(each.labels.get("endpoint") for each in moments)
    names = {each["name"] for each in spans.values()}
    ours = [
        next(n for n in names if n.startswith(f"GET {p[:5]}") and n.count(" ") == 1)
        for p in traced.PATHS
    ]
    for endpoint, (function, cost) in zip(ours, traced.COSTS.items()):
        measured = 100 * by_endpoint[endpoint] / sum(by_endpoint[each] for each in ours)
        inside = 1 - share(moments, function, span_id=None)
        print(f"\n{endpoint}: {measured:.1f}% for {cost}%, {100 * inside:.1f}% with an id")
        assert abs(measured - cost) <= 3 and inside >= 0.95
        assert share(moments, function, endpoint=endpoint) >= 0.95


def test_a_slow_request_has_its_own_wall_time(start, tmp_path):
    server, port = traced.serve(start, traced.fastapi, open(tmp_path / "spans", "w"))
    trace = "5" * 32
    with traced.load(port, clients=1, pause=0.1):
        output = tmp_path / "out.pb.gz"
        recorder = start(
            WICK, "record", "--type", "wall", "--rate", 99, "--pid", server.pid, "-o", output
        )
        time.sleep(2)
        connection = http.client.HTTPConnection("127.0.0.1", port)
        traced.ask(connection, "/slow", traceparent=f"00-{trace}-{'7' * 16}-01")
        recorder.terminate()
        recorder.wait()
    moments = [each for each in traced.moments_in(output) if each.labels.get("trace_id") == trace]
    assert {each.labels.get("endpoint") for each in moments} == {"GET /slow"}
    asleep = sum(each.value for each in moments if "nanosleep" in each.stack)
    assert asleep == pytest.approx(0.7e9, rel=0.05)
    assert sum(each.value for each in moments if "compact_sessions" in each.stack) > 0.25e9
