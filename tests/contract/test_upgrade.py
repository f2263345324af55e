"""History that a release wrote gives the same answers, before and after it is merged into blocks,
and its backlog is delivered once.

Each fixture is a state directory of a small Python service with one deploy. The windows after the
deploy were never delivered. `answers.json` has queries, and what that release answered. Never
regenerate one: it stands for what is on users' disks.
"""

import collections
import json
import pathlib
import shutil
from datetime import datetime

import pytest

from contract.pusher import eventually
from contract.stand_in import StandIn
from releases import differences

FIXTURES = pathlib.Path(__file__).parents[1] / "fixtures/history"
CENTURY = 100 * 365 * 86400
# The release divided by the whole range, though the agent ran for only a part of it.
LOADS = {
    f"{place}.{key}"
    for place in (
        ".metadata",
        ".metadata.base",
        ".metadata.new",
        ".series[]",
        ".series[].points[]",
        ".services[]",
    )
    for key in ("cores", "load")
}


@pytest.fixture(params=["v1-agent", "v2"])
def answers(request, cli):
    shutil.copytree(FIXTURES / request.param, cli.state, ignore=shutil.ignore_patterns("*.json"))
    return json.loads((FIXTURES / request.param / "answers.json").read_text())


def ask(cli, answers, command, *arguments):
    return cli.data(*arguments, *answers["range"], command=command)


def in_four_places(answer):
    """As the release rounded even small figures."""
    return json.loads(json.dumps(answer), parse_float=lambda text: round(float(text), 4))


def assert_same_answers(cli, answers):
    for query, expected in answers["queries"].items():
        ours = in_four_places(ask(cli, answers, *query.split()))
        if expected.get("metadata", {}).get("samples", 0) is None:
            del expected["metadata"]["samples"]  # Only CPU time had a count.
        assert differences(ours, expected) <= LOADS, query
        if "top" in ours and (seconds := ours["metadata"]["load_seconds"]):
            first, last = (expected["metadata"][key] for key in ("sampled_from", "sampled_to"))
            sampled = datetime.fromisoformat(last) - datetime.fromisoformat(first)
            assert seconds == pytest.approx(sampled.total_seconds(), abs=1), query


def merge(cli, start):
    """Windows merge once a later one ends their run, and a server has refused those that wait."""
    old = set(cli.state.glob("history/*.window"))
    with StandIn() as server:
        pusher = start(url=server.url, history_seconds=CENTURY, move_backlog=True)
        eventually(lambda: pusher.stats()["parked"] == 4)
        # It has no profiles, so nothing is pushed.
        pusher.submit()
        eventually(lambda: not any(path.exists() for path in old))
        pusher.kill()


def pushed(server):
    """How often each type of each series and window arrived."""
    uploads = server.stored()
    return collections.Counter((u.type, u.time_ns, *sorted(u.labels.items())) for u in uploads)


def test_answers_stay_the_same(cli, start, answers):
    assert_same_answers(cli, answers)
    merge(cli, start)
    assert_same_answers(cli, answers)


@pytest.mark.parametrize("is_merged", [False, True])
def test_the_backlog_is_delivered_once(cli, start, answers, own_server, is_merged):
    if is_merged:
        merge(cli, start)
    own_server.limits.oldest_seconds = CENTURY
    for _ in range(2):
        pusher = start(url=own_server.url, history_seconds=CENTURY, move_backlog=True)
        assert pusher.drain()["parked"] == 0
        pusher.kill()

    uploads = own_server.stored()
    assert max(pushed(own_server).values()) == 1
    assert len({each.time_ns for each in uploads}) == 4
    of_cpu = [each for each in uploads if each.labels["__name__"] == "process_cpu"]
    waiting = ask(cli, answers, "get", "shop", "--label=version=2")["metadata"]["total"]
    assert sum(value for each in of_cpu for _, value in each.samples) == waiting
