"""What Wick's queries rely on. The stand-in and a real server must both pass."""

import base64
import json

import pytest

from contract.client import CPU, QUERIER, unique_service
from contract.pusher import PERIOD
from contract.windows import Windows, minutes_ago

DAY = 86_400_000
pytestmark = pytest.mark.each_storage


@pytest.fixture(scope="module")
def ask(pyroscope):
    """Times are milliseconds from the first of three windows, of 1, 10 and 100 samples."""
    windows, first = Windows(unique_service()), minutes_ago(10)
    for offset, count in (0, 1), (30, 10), (30.001, 100):
        windows.add(first + offset, {"main": count})
    windows.push(pyroscope)

    def post(method, start, end, status=200, **request):
        if method != "Series":
            request.update(profileTypeID=CPU, labelSelector=f'{{service_name="{windows.service}"}}')
        request.update(start=first * 1000 + start, end=first * 1000 + end)
        body = json.dumps(request).encode()
        answer = pyroscope.post(QUERIER + method, body, {"Content-Type": "application/json"})
        assert answer.status == status, answer.body
        return answer.json()

    post.service = windows.service
    return post


def test_both_bounds_are_included_and_the_period_is_lost(ask):
    profile = ask("SelectMergeProfile", 0, 30_000)
    assert [sample["value"] for sample in profile["sample"]] == [[str(11 * PERIOD)]]
    assert profile["period"] == str(10**9)


@pytest.mark.parametrize(
    "start, end, counts",
    [(0, 60_000, [1, 10, 100]), (-1, 59_999, [1, 110]), (0, 59_999, [1, 10])],
)
def test_a_point_sums_the_step_before_it_and_none_passes_the_end(ask, start, end, counts):
    (series,) = ask("SelectSeries", start, end, step=30)["series"]
    assert [point["value"] / PERIOD for point in series["points"]] == counts


def test_only_v2_storage_answers_for_a_single_point(ask, pyroscope):
    answer = ask("SelectSeries", 29_999, 29_999, step=30)
    assert ("series" in answer) == (pyroscope.storage != "v1")


def test_a_tree_has_each_nodes_name_self_and_number_of_callees(ask):
    tree = base64.b64decode(ask("SelectMergeStacktraces", 0, 29_999, format=2)["tree"])
    one_period = bytes([0x9A, 0xB0, 0x8C, 0x19])
    assert tree == b"\0\0\1" + b"\4main" + one_period + b"\0"


def test_a_new_service_is_listed_at_once_if_no_selector_is_sent(ask):
    listed = ask("Series", 0, 1, labelNames=["service_name", "__profile_type__"])["labelsSet"]
    assert {"name": "service_name", "value": ask.service} in [
        p for s in listed for p in s["labels"]
    ]


def test_over_a_day_is_refused_and_over_a_week_ago_is_empty(ask, pyroscope):
    # Dual storage applies the limit to each side of the moment when v2 storage began.
    too_long = 2 * DAY if pyroscope.storage == "v1-v2-dual" else DAY + 1
    assert ask("SelectMergeProfile", -DAY, 0)["sample"]
    assert "max_query_length" in ask("SelectMergeProfile", -too_long, 0, status=400)["message"]
    assert "sample" not in ask("SelectMergeProfile", -10 * DAY, -8 * DAY)
