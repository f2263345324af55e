"""What goes through Wick's delivery comes back from the server the same, by both protocols."""

import random
import time

import pytest

from contract.pusher import ONE_STACK, PERIOD, profile
from e2e.rig import period_of


@pytest.fixture
def deliver(start, pyroscope, protocol):
    def deliver_window(*profiles, **when):
        pusher.submit(*profiles, **when)
        stats = pusher.drain()
        assert stats["refused"] == 0, pusher.log
        return stats

    pusher = start(url=pyroscope.url, protocol=protocol)
    return deliver_window


def test_stacks_totals_labels_and_time(deliver, pyroscope, service):
    stacks = {
        ("app", "main", "db::Table::scan"): 70 * PERIOD,
        ("app", "main"): 3 * PERIOD,
        ("app", "net/http.(*conn).serve", "tcp_sendmsg [k]"): 27 * PERIOD,
        ("Web Content", "[incomplete: no rule]", "libfoo.so+0x1a20"): PERIOD,
        ("app", "walk", "walk", "walk", "größe 日本 7", "operator<< <a, b>", "cpu"): PERIOD,
    }
    then = time.time() - 1800
    deliver(profile(service, stacks, instance="a"), profile(service, instance="b"), start=then)
    assert pyroscope.stacks(service, instance="a") == stacks
    assert pyroscope.stacks(service, then - 0.01, then + 0.01, instance="b") == ONE_STACK
    assert pyroscope.stacks(service, then + 1) == {}
    assert sorted(series["instance"] for series in pyroscope.series(service)) == ["a", "b"]


def test_push_carries_files_and_lines(start, pyroscope, service):
    frames = (("app", "", 0), ("main", "src/main.c", 12), ("main", "src/main.c", 40))
    pusher = start(url=pyroscope.url)
    pusher.submit(profile(service, {frames: PERIOD}))
    pusher.drain()
    assert pyroscope.samples(service) == [(list(frames), PERIOD)]


def test_totals_are_exact_at_any_rate(deliver, pyroscope, service):
    cases = [(10**9 // rate, 10**9 // rate * 7) for rate in (1, 19, 99, 997, 49_999)]
    cases += [(period_of(rate), period_of(rate) * 7) for rate in (19, 997)]
    cases += [
        (PERIOD, PERIOD + 1),
        (0, 12345),
        (3 * 10**9, 6 * 10**9),
        (7 * 10**8, 7 * 10**8),
    ]
    stacks = [{("app", f"case{i}"): value} for i, (_, value) in enumerate(cases)]
    deliver(*(profile(service, stacks[i], cases[i][0], case=str(i)) for i in range(len(cases))))
    assert pyroscope.stacks(service) == {k: v for each in stacks for k, v in each.items()}


def test_service_names_outside_the_ingest_grammar(deliver, pyroscope, service):
    forms = ["{}.service", "{}.cpu", "shop/{}", "{} worker", "größe-{}", "getty@{}", '{}"=&+#%']
    names = [form.format(service) for form in forms]
    deliver(*map(profile, names))
    assert {name: pyroscope.stacks(name) for name in names} == dict.fromkeys(names, ONE_STACK)


def test_awkward_labels(deliver, pyroscope, service, protocol):
    labels = {"braces": "a={b},c=d", "padded": " x ", "long": "é" * 2000, "empty": ""}
    labels |= {"k8s.app/name": "v", "profile_id": "7", "__name__": "memory", "9": "v"}
    deliver(profile(service, **labels))
    kept = {"service_name": service, "braces": "a={b},c=d", "padded": " x ", "long": "é" * 1024}
    kept |= {"k8s_app_name": "v", "label_profile_id": "7", "label___name__": "memory"}
    kept |= {"label_9": "v", "pyroscope_spy": "wick"}
    if protocol == "ingest":
        kept |= {"braces": "a={b%7D%2Cc=d", "padded": "%20x%20"}
    assert pyroscope.series(service) == [kept]
    assert pyroscope.stacks(service) == ONE_STACK


def test_too_many_labels_cost_labels_and_not_samples(deliver, pyroscope, service):
    service += " with a space"
    deliver(profile(service, version="1", **{f"a{i}": "v" for i in range(40)}))
    assert pyroscope.stacks(service, version="1") == ONE_STACK


def test_separators_in_frames(deliver, pyroscope, service, protocol):
    deliver(profile(service, {("app", "<[u8; 4]>::len", "two\nlines 5", ""): PERIOD}))
    folded = protocol == "ingest"
    names = ("<[u8: 4]>::len", "two lines 5") if folded else ("<[u8; 4]>::len", "two\nlines 5")
    assert pyroscope.stacks(service) == {("app", *names, "[unknown]"): PERIOD}


def test_deep_stacks_keep_their_leaves(deliver, pyroscope, service):
    whole = ("app", *(f"f{i}" for i in range(999)))
    deeper = ("app", *(f"g{i}" for i in range(1200)))
    deliver(profile(service, {whole: PERIOD, deeper: 2 * PERIOD}))
    cut = ("app", "[truncated]", *deeper[-998:])
    assert pyroscope.stacks(service) == {whole: PERIOD, cut: 2 * PERIOD}


def test_long_lines_and_names_lose_no_samples(deliver, pyroscope, service, protocol):
    wide = ("app", *(f"{i:03}".ljust(99, "w") for i in range(900)))
    stacks = {wide: PERIOD, ("app", "é" * 40000): 2 * PERIOD, ("app", "ü-after"): 4 * PERIOD}
    deliver(profile(service, stacks))
    found = {value // PERIOD: stack for stack, value in pyroscope.stacks(service).items()}
    assert found[4] == ("app", "ü-after")
    assert found[2][1].startswith("é" * 16000)
    assert found[1] == (wide if protocol == "push" else ("app", "[truncated]", *wide[-654:]))


def test_the_server_does_not_mend_deep_go_stacks(deliver, pyroscope, service):
    """A real server that takes a profile for Go's own would put `outer` above both stacks."""
    outer, shared = [f"outer{i}" for i in range(4)], [f"shared{i}" for i in range(70)]
    generic = "main.Map[go.shape.int]"
    stacks = {(*outer, "app", *shared, generic): PERIOD, ("app", *shared, "b"): 2 * PERIOD}
    with_files = {tuple((name, "main.go", 1) for name in k): v for k, v in stacks.items()}
    deliver(profile(service, with_files))
    assert pyroscope.stacks(service) == stacks


@pytest.mark.parametrize("count, depth, width", [(17_000, 1, 1), (600, 2, 4000)])
def test_a_large_profile_is_split(deliver, pyroscope, service, count, depth, width):
    pick = random.Random(1)
    stacks = {
        ("app", *(f"{i}.{j}".ljust(width, "x") for j in range(depth))): PERIOD * pick.randint(1, 9)
        for i in range(count)
    }
    stats = deliver(profile(service, stacks))
    assert stats["accepted"] > 1
    assert pyroscope.stacks(service) == stacks


def test_many_services_in_one_window(deliver, pyroscope, service):
    stats = deliver(*(profile(service, pod=f"p{i}") for i in range(40)), profile(service, {}))
    assert stats["accepted"] == 40
    assert pyroscope.stacks(service) == {stack: 40 * PERIOD for stack in ONE_STACK}
