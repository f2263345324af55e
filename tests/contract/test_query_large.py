"""Ranges with too many stacks to hold: the answers stay those of history."""

import random
import socket
import threading

import pytest

from api import serving
from contract import wire
from contract.client import Answer, Pyroscope, unique_service
from contract.pusher import PERIOD, Pusher, eventually, profile
from contract.windows import minutes_ago
from program import Wick

NAMES = ["walk", "send [k]", *(f"f{i}" for i in range(30))]
TREE, PROFILE = "SelectMergeStacktraces", "SelectMergeProfile"


class Busy:
    """Twelve million samples in ten minutes, in history and on the server."""

    def __init__(self, folder, server: Pyroscope):
        self.cli, self.service, self.first = Wick(folder), unique_service(), minutes_ago(15)
        pusher = Pusher({"state_dir": str(self.cli.state), "url": server.url})
        chooser = random.Random(1)
        for offset in range(0, 600, 30):
            stacks = [("app", *chooser.choices(NAMES, k=chooser.randint(1, 8))) for _ in range(200)]
            values = {
                stack: chooser.randint(1, 6000) * PERIOD for stack in [*stacks, ("app", "other")]
            }
            pusher.submit(profile(self.service, values), start=self.first + offset)
        pusher.drain()
        pusher.kill()

    def data(self, *more, seconds=600, **options):
        flags = [self.service, "--to", self.first + 600, "--time-range", f"{seconds}s", "--top", 99]
        data = self.cli.data(*flags, *more, **options)
        for key in "source", "sampled_from", "sampled_to":
            data["metadata"].pop(key, None)
        return data


@pytest.fixture(scope="module")
def busy(tmp_path_factory, pyroscope):
    return Busy(tmp_path_factory.mktemp("busy"), pyroscope)


def asked(gateway, method):
    bodies = [each.body for each in gateway.requests if each.path.endswith(method)]
    return [wire.CLASSES[method + "Request"].FromString(body) for body in bodies]


def seconds_of(request, method):
    if not request.path.endswith(method):
        return 0
    parsed = wire.CLASSES[method + "Request"].FromString(request.body)
    return (parsed.end + 1 - parsed.start) / 1000


def seconds_of_stacks(gateway):
    """A window of them shows the functions' files."""
    return sum(seconds_of(request, PROFILE) for request in gateway.requests)


@pytest.mark.each_storage
@pytest.mark.parametrize("more", [[], ["--focus", "^f1$", "--hide", "walk"], ["--max-nodes", 50]])
def test_functions_come_from_trees_and_are_exact(busy, gateway, more):
    assert busy.data(*more, "--server", gateway.url) == busy.data(*more)
    assert len(asked(gateway, TREE)) > 1 and seconds_of_stacks(gateway) <= 30


def test_a_comparison_and_a_table_file_are_exact(busy, gateway):
    ours, theirs = (
        busy.data(*source, seconds=300, command="diff")
        for source in ([], ["--server", gateway.url])
    )
    assert ours["changes"] == theirs["changes"]
    assert ours["flamegraph"] == theirs["flamegraph"]
    for name, source in ("ours", []), ("theirs", ["--server", gateway.url]):
        busy.data(*source, "-o", f"{name}.csv")
    folder = busy.cli.directory
    assert (folder / "ours.csv").read_text() == (folder / "theirs.csv").read_text()
    assert seconds_of_stacks(gateway) <= 3 * 30


def test_a_filter_that_leaves_nothing_says_so(busy, gateway):
    flags = [busy.service, "--server", gateway.url, "--time-range", "1h", "--focus", "absent"]
    assert busy.cli.error(*flags, status=3)["details"]["reason"] == "filtered_out"


def test_lines_and_files_of_stacks_come_in_slices_that_cover_the_range_once(busy, gateway):
    assert busy.data("--lines", "--server", gateway.url) == busy.data("--lines")
    spans = sorted((each.start, each.end + 1) for each in asked(gateway, PROFILE))
    assert 2 < len(spans) < 20 and not asked(gateway, TREE)
    assert [begin for begin, _ in spans[1:]] == [end for _, end in spans[:-1]]
    for name, source in ("ours", []), ("theirs", ["--server", gateway.url]):
        busy.data(*source, "-o", f"{name}.folded")
    folder = busy.cli.directory
    assert (folder / "ours.folded").read_text() == (folder / "theirs.folded").read_text()


def test_the_page_is_told_that_its_lines_are_approximate(busy, gateway):
    data = busy.data("--locations", "--server", gateway.url)
    (warning,) = data["metadata"]["warnings"]
    assert "lines are approximate" in warning
    assert data["top"] == busy.data("--locations")["top"]


def test_a_server_without_trees_gives_the_same_answer(busy, gateway):
    gateway.rule = lambda r: Answer(404) if r.path.endswith(TREE) else gateway.forward(r)
    assert busy.data("--server", gateway.url) == busy.data()


@pytest.mark.parametrize("fault", ["too large", "timeout", "pruned"])
def test_a_slice_that_is_too_much_is_asked_for_in_parts(busy, gateway, fault):
    leaves = b"\1f\1\0" * 70_000 + b"\5other\1\0"
    pruned = wire.CLASSES["TreeReply"](tree=b"\0\0\xf1\xa2\4" + leaves).SerializeToString()
    reply = Answer(504) if fault == "timeout" else Answer(200, pruned)
    if fault == "too large":
        reply.body = bytes(65 << 20)
    gateway.rule = lambda r: reply if seconds_of(r, TREE) > 150 else gateway.forward(r)
    assert busy.data("--server", gateway.url) == busy.data()
    assert max(each.end - each.start for each in asked(gateway, TREE)) > 150_000


def test_a_query_stops_when_its_client_has_gone(busy, gateway):
    """With room for one query, the next is answered only if the first has ended."""
    release = threading.Event()

    def stall_the_first(request):
        if request is gateway.requests[0]:
            release.wait(30)
        return gateway.forward(request)

    gateway.rule = stall_the_first
    with serving(busy.cli, "--server", gateway.url, "--max-queries", 1) as api:
        with socket.create_connection(("127.0.0.1", api.port)) as client:
            client.sendall(b"GET /api/v1/profile?service=a HTTP/1.1\r\nHost: localhost\r\n\r\n")
            eventually(lambda: gateway.requests)
        assert api.get("profile", service=busy.service, time_range="1h")["top"]
    release.set()
