"""A service's load and its count of samples, from history and from the server, in every answer."""

import datetime
import time

import pytest

from contract.pusher import PERIOD, profile, typed
from contract.windows import minutes_ago

pytestmark = pytest.mark.each_storage

STACK = (("app", "", 0), ("main", "main.c", 3))


class Host:
    """An agent's windows, of 15 s, counted from `first`."""

    def __init__(self, pusher, name, first):
        self.pusher, self.name, self.first = pusher, name, first
        self.windows = {}

    def runs(self, service, windows, cores):
        for number in windows:
            used = profile(service, {STACK: round(cores * 15e9)}, instance=self.name)
            self.windows.setdefault(number, []).append(used)
        return self

    def send(self):
        for number, profiles in sorted(self.windows.items()):
            self.pusher.submit(*profiles, start=self.first + 15 * number)
        self.pusher.drain()


@pytest.fixture
def host(start, pyroscope, service):
    return Host(start(url=pyroscope.url), service, minutes_ago(17) + 3.4)


@pytest.fixture
def sources(pyroscope):
    return [], ["--server", pyroscope.url]


def loads(cli, sources, service, *flags):
    """The one figure that every answer gives."""
    found = []
    for source in sources:
        asked = [service, *flags, *source]
        timeline = cli.data(*asked, "--timeline")
        listed = cli.data(*flags, *source, command="services")["services"]
        answers = [cli.data(*asked, "-o", "saved.pb.gz")["metadata"], timeline["metadata"]]
        answers += [row for row in listed if row["name"] == service]
        answers += [cli.data("--file", "saved.pb.gz")["metadata"]]
        found += [each[key] for each in answers for key in ("load", "cores")]
        found += [sum(series["load"] for series in timeline["series"])]
        assert max(point["load"] for point in timeline["series"][0]["points"]) >= found[0] / 2
    assert len(found) == 18 and found == pytest.approx([found[0]] * 18, rel=1e-3)
    return found[0]


def quarter_hour(host):
    return "--from", int(host.first) - 3, "--time-range", "15m"


def seconds(text):
    return datetime.datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


def test_each_kind_of_service_on_one_host(cli, sources, host, service):
    kinds = {
        "steady": (range(60), 0.5, 0.5),
        "new": (range(56, 60), 0.15, 0.15),
        "retired": (range(8), 0.3, 0.3),
        "periodic": ([7, 8, 27, 28, 47, 48], 1, 0.1),
        "once": (range(20, 26), 2, 0.2),
        "quiet": ([59], PERIOD / 15e9, PERIOD / 900e9),
        "restarted": ([50, 51, 52, 53, 55, 56, 57, 58, 59], 1, 0.9),
    }
    for name, (windows, cores, _) in kinds.items():
        host.runs(f"{service}-{name}", windows, cores)
    host.send()
    for name, (_, _, expected) in kinds.items():
        found = loads(cli, sources, f"{service}-{name}", *quarter_hour(host))
        assert found == pytest.approx(expected, rel=0.01), name

    new, quiet = ([f"{service}-{name}", *quarter_hour(host)] for name in ("new", "quiet"))
    for source in sources:
        assert "0.15 cores over the 1m sampled" in cli.run("get", *new, *source).stdout
        assert "mean 0.15" in cli.run("get", *new, "--timeline", *source).stdout
        assert " 0.000058 " in cli.run("services", *quiet, *source).stdout


def test_time_with_no_agent_is_not_idle_time(cli, sources, host, service):
    collected = [*range(4, 14), *range(44, 54)]
    host.runs(service, collected, 0.4).runs(service + "-job", [6, 50], 1).send()
    for flags in quarter_hour(host), ("--time-range", "6d"):
        assert loads(cli, sources, service, *flags) == pytest.approx(0.4)
        assert loads(cli, sources, service + "-job", *flags) == pytest.approx(0.1)


def test_a_job_that_is_all_that_its_agent_watches(cli, sources, host, service):
    host.runs(service, [9, 29, 49], 1).send()
    assert loads(cli, sources, service, *quarter_hour(host)) == pytest.approx(0.05)


def test_hosts_whose_windows_are_out_of_step_add_up(cli, sources, host, service):
    host.runs(service, range(56, 60), 0.25).send()
    Host(host.pusher, service + "-b", host.first + 9).runs(service, range(56, 60), 0.25).send()
    assert loads(cli, sources, service, *quarter_hour(host)) == pytest.approx(0.5)


def test_a_range_of_one_long_window(cli, sources, host, service):
    for at in -300, 0:
        used = profile(service, {STACK: 60 * 10**9}, instance=service)
        host.pusher.submit(used, start=host.first + at, seconds=300)
    host.pusher.drain()
    flags = "--from", int(host.first), "--time-range", "5m"
    for source in sources:
        assert cli.data(service, *flags, *source)["metadata"]["cores"] == 0.2


def test_the_range_around_a_moment_is_that_of_the_window_read(cli, sources, host, service):
    host.runs(service, range(4), 1).send()
    for source in sources:
        shown = cli.data(service, "--around", host.first + 20, "--window=1s", *source)["metadata"]
        bounds = seconds(shown["from"]), seconds(shown["to"])
        assert bounds == (int(host.first) + 15, int(host.first) + 30)
        again = cli.data(service, "--from", shown["from"], "--to", shown["to"], *source)
        assert again["metadata"] == shown and shown["cores"] == 1


def test_a_peak_is_saved_with_the_time_at_which_it_began(cli, sources, host, service):
    host.runs(service, [50, 51, 53], 0.1).runs(service, [52], 0.9).send()
    for source in sources:
        cli.data(service, *quarter_hour(host), "--peak=25%", "-o", "peak.pb.gz", *source)
        saved = cli.data("--file", "peak.pb.gz")["metadata"]
        assert seconds(saved["from"]) == pytest.approx(host.first + 52 * 15, abs=4)
        assert saved["cores"] == 0.9


@pytest.mark.parametrize("flags", [[], ["--from", "now-10m"]])
def test_an_answers_bounds_give_it_again_after_more_windows(cli, sources, start, service, flags):
    """Two hosts are out of step, and the quiet service has no samples until the open window."""
    pusher, now = start(url=sources[1][1]), time.time()
    hosts = Host(pusher, service, now - 62), Host(pusher, service + "-b", now - 69)
    for each in hosts:
        each.runs(service, range(4), 1).runs(service + "-quiet", [-20], 0.01).send()
    names = service, service + "-quiet"
    shown = [(name, each, cli.data(name, *flags, *each)) for name in names for each in sources]
    for each in hosts:
        each.windows.clear()
        each.runs(names[0], [4], 1).runs(names[1], [4], 1).send()
    for name, source, answer in shown:
        bounds = "--from", answer["metadata"]["from"], "--to", answer["metadata"]["to"]
        assert cli.data(name, *bounds, *source) == answer


def test_an_outage_counts_for_nothing_where_the_host_shows_little_else(cli, sources, host, service):
    for number in *range(4, 14), *range(44, 54):
        waits = typed("offcpu", service, {STACK: 6 * 10**9}, instance=host.name)
        host.windows[number] = [waits]
    host.runs(service + "-job", [6, 50], 1).send()
    for source in sources:
        answer = cli.data(service, "--type=offcpu", *quarter_hour(host), *source)
        assert answer["metadata"]["load"] == pytest.approx(0.4)


def test_the_period_of_few_stacks_is_not_guessed(cli, sources, host, service):
    period = 10**9 // 57
    host.pusher.submit(profile(service, {STACK: 183 * period}, period), start=host.first)
    host.pusher.drain()
    for source in sources:
        assert cli.data(service, *quarter_hour(host), *source)["metadata"]["samples"] == 183


@pytest.mark.parametrize(
    "kind", ["offcpu", "wall", "contention", "contention-count", "memory-growth", "alloc", "inuse"]
)
def test_every_type_keeps_its_count_of_samples(cli, sources, host, service, kind):
    """Half of the total is in samples of 4,096, and half in samples of 12,288."""
    for number, weight in enumerate([4096, 12288]):
        window = {**typed(kind, service, {STACK: 8192 * 300}), "period": weight}
        host.pusher.submit(window, start=host.first + 15 * number)
    host.pusher.drain()
    for source in sources:
        asked = service, *quarter_hour(host), "--type", kind, *source
        shown = cli.data(*asked, "--locations", "-o", "saved.pb.gz")
        assert shown["metadata"]["samples"] == (300 if kind == "inuse" else 600)
        assert len(shown["flamegraph"]["nodes"]) == 3
        saved = cli.data("--file", "saved.pb.gz")
        assert saved["metadata"]["samples"] == shown["metadata"]["samples"]


def test_a_label_that_nothing_has_is_no_grouping(cli, sources, host, service):
    host.runs(service, range(2), 1).send()
    for source in sources:
        asked = service, *quarter_hour(host), "--timeline", *source
        refused = cli.run("get", *asked, "--group-by", "instanse", status=2)
        assert 'the nearest is "instance"' in refused.stderr
        assert cli.data(*asked, "--group-by", "pod")["series"][0]["name"] is None
