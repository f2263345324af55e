"""What Wick relies on the server to do, in raw requests that both it and the stand-in pass."""

import calendar
import gzip
import re
import time
import urllib.parse

import pytest

from contract import wire
from contract.client import PUSH

PROTO = {"Content-Type": "application/proto"}
TICK = 10**7


def ingest(pyroscope, name, body, **parameters):
    query = urllib.parse.urlencode({"name": name, **parameters})
    return pyroscope.post(f"/ingest?{query}", body, {"Content-Type": "text/plain"})


def pprof(stacks, age=0):
    profile = wire.Profile(string_table=[b"", b"cpu", b"nanoseconds"], period=1)
    profile.time_nanos = time.time_ns() - age * 10**9
    for kind in (profile.sample_type.add(), profile.period_type):
        kind.type, kind.unit = 1, 2
    for stack in stacks:
        sample = profile.sample.add(value=[1])
        for name in reversed(stack):
            number = len(profile.function) + 1
            profile.function.add(id=number, name=len(profile.string_table))
            profile.string_table.append(name)
            profile.location.add(id=number).line.add(function_id=number)
            sample.location_id.append(number)
    return profile.SerializeToString()


def push(pyroscope, service, raw, labels=()):
    return push_together(pyroscope, service, [(raw, labels)])


def push_together(pyroscope, service, profiles):
    request = wire.PushRequest()
    for raw, labels in profiles:
        series = request.series.add()
        for name, value in [("__name__", "process_cpu"), ("service_name", service), *labels]:
            series.labels.add(name=name, value=value)
        series.samples.add(raw_profile=gzip.compress(raw, 1))
    return pyroscope.post(PUSH, request.SerializeToString(), PROTO)


def assert_error(answer, status, code, words):
    assert (answer.status, answer.json()["code"]) == (status, code), answer.body
    assert words in answer.json()["message"]


def test_success_is_an_empty_200(pyroscope, service):
    answer = push(pyroscope, service, pprof([[b"a", b"b"]]))
    assert (answer.status, answer.body, answer.headers) == (200, b"", PROTO)
    answer = ingest(pyroscope, service, b"a;c 1\n")
    assert (answer.status, answer.body, answer.headers) == (200, b"", {})
    assert pyroscope.stacks(service) == {("a", "b"): 1, ("a", "c"): TICK}
    assert pyroscope.stacks(service + "-unknown") == {}


SMALL = [[b"a"]]
REFUSED_PUSHES = {
    "too old": (SMALL, 30 * 86400, [], "outside of ingestion window"),
    "from the future": (SMALL, -3600, [], "outside of ingestion window"),
    "many samples": ([[b"%d" % i] for i in range(16001)], 0, [], "samples count limit"),
    "large": ([[b"%d" % i + b"x" * 50000] for i in range(90)], 0, [], "exceeds limit of"),
    "not UTF-8": ([[b"a\xff"]], 0, [], "invalid utf8"),
    "many labels": (SMALL, 0, [(f"l{i}", "v") for i in range(29)], "label names; limit"),
    "long value": (SMALL, 0, [("l", "v" * 2049)], "label value too long"),
    "long name": (SMALL, 0, [("l" * 1025, "v")], "label name too long"),
}


@pytest.mark.parametrize("case", REFUSED_PUSHES)
def test_a_push_past_a_limit_is_refused(pyroscope, service, case):
    stacks, age, labels, words = REFUSED_PUSHES[case]
    answer = push(pyroscope, service, pprof(stacks, age), labels)
    assert_error(answer, 400, "invalid_argument", words)
    assert pyroscope.stacks(service) == {}


ABOVE_BURST = [[b"%d" % i + b"x" * 50000] for i in range(50)]


def test_a_profile_above_the_burst_is_a_429(pyroscope, service):
    answer = push(pyroscope, service, pprof(ABOVE_BURST))
    assert_error(answer, 429, "resource_exhausted", "push rate limit")
    answer = ingest(pyroscope, service, b"".join(name + b" 1\n" for (name,) in ABOVE_BURST))
    assert_error(answer, 429, "resource_exhausted", "push rate limit")


@pytest.mark.parametrize("stacks, age, status", [(ABOVE_BURST, 0, 429), (SMALL, 30 * 86400, 400)])
def test_a_request_that_fails_keeps_its_other_profiles(pyroscope, service, stacks, age, status):
    profiles = [pprof([[b"before"]]), pprof(stacks, age), pprof([[b"after"]])]
    answer = push_together(
        pyroscope, service, [(raw, [("pod", str(i))]) for i, raw in enumerate(profiles)]
    )
    assert answer.status == status and "index" not in answer.json()["message"]
    assert pyroscope.stacks(service) == {("before",): 1, ("after",): 1}


def test_a_refusal_for_age_says_which_times_would_pass(pyroscope, service):
    message = push(pyroscope, service, pprof(SMALL, 30 * 86400)).json()["message"]
    times = re.search(r"starts at (.{19})\S* \+0000 UTC and ends at (.{19})", message).groups()
    start, end = (calendar.timegm(time.strptime(each, "%Y-%m-%d %H:%M:%S")) for each in times)
    assert start < time.time() - 3500 and 500 < end - time.time() <= 600


def test_malformed_requests(pyroscope, service):
    assert_error(push(pyroscope, service, b"\xff" * 20), 500, "unknown", "")
    assert_error(pyroscope.post(PUSH, b"", PROTO), 400, "invalid_argument", "no profiles")
    zstd = pyroscope.post(PUSH, b"x", {**PROTO, "Content-Encoding": "zstd"})
    assert_error(zstd, 501, "unimplemented", "unknown compression")
    assert pyroscope.post(PUSH, b"", {"Content-Type": "application/x-protobuf"}).status == 415
    assert pyroscope.post("/elsewhere" + PUSH, b"", PROTO).status == 404
    assert_error(ingest(pyroscope, service, b"a x"), 422, "unknown", "invalid syntax")
    assert_error(ingest(pyroscope, service, b"a\xff 1"), 400, "invalid_argument", "UTF-8")
    assert_error(ingest(pyroscope, "a b.cpu", b"a 1"), 400, "invalid_argument", "service name")
    assert_error(ingest(pyroscope, "a.b", b"a 1"), 400, "invalid_argument", "unknown profile type")


def test_deep_stacks_lose_their_leaves_and_long_names_their_start(pyroscope, service):
    deep = [f"f{i}" for i in range(1001)]
    long = "head" + "x" * 65535
    raw = pprof([[name.encode() for name in deep], [long.encode()]])
    assert push(pyroscope, service, raw).status == 200
    assert pyroscope.stacks(service) == {tuple(deep[:1000]): 1, (long[4:],): 1}


def test_a_folded_line_of_64_kib_silently_ends_the_upload(pyroscope, service):
    fits, overflows = "y" * 65533, "z" * 65534
    assert ingest(pyroscope, service, f"{fits} 1\n{overflows} 1\nafter 1\n".encode()).status == 200
    assert pyroscope.stacks(service) == {(fits,): TICK}


def test_the_name_grammar(pyroscope, service):
    assert (
        ingest(pyroscope, f"app.cpu{{service_name={service},a= x={{é ,b=y}}z}}", b"f 1").status
        == 200
    )
    assert ingest(pyroscope, f"{service}.cpu{{profile_id=1}}", b"f 1").status == 200
    labels = {"a": "x={é", "b": "y", "app_name": "app", "pyroscope_spy": "unknown"}
    assert pyroscope.series(service) == [{"service_name": service, **labels}]


def test_a_repeated_upload_counts_twice_at_first(pyroscope, service):
    raw = pprof(SMALL)
    assert [push(pyroscope, service, raw).status for _ in range(2)] == [200, 200]
    # The queries of v1 storage drop the copy.
    assert pyroscope.stacks(service) == {("a",): 1 if pyroscope.storage == "v1" else 2}
