"""What Wick's queries rely on. The stand-in and a real server must both pass."""

import json

import pytest

from contract.client import CPU, QUERIER, unique_service
from contract.pusher import PERIOD
from contract.windows import Windows, minutes_ago

DAY = 86_400_000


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
    [(30_000, 60_000, [1, 10, 100]), (29_999, 59_999, [1, 110]), (30_000, 59_999, [1, 10])],
)
def test_a_point_sums_the_step_before_it_and_none_passes_the_end(ask, start, end, counts):
    (series,) = ask("SelectSeries", start, end, step=30)["series"]
    assert [point["value"] / PERIOD for point in series["points"]] == counts


def test_a_new_service_is_listed_at_once_if_no_selector_is_sent(ask):
    listed = ask("Series", 0, 1, labelNames=["service_name", "__profile_type__"])["labelsSet"]
    assert {"name": "service_name", "value": ask.service} in [
        p for s in listed for p in s["labels"]
    ]


def test_over_a_day_is_refused_and_over_a_week_ago_is_empty(ask):
    assert ask("SelectMergeProfile", -DAY, 0)["sample"]
    assert "max_query_length" in ask("SelectMergeProfile", -DAY - 1, 0, status=400)["message"]
    assert "sample" not in ask("SelectMergeProfile", -10 * DAY, -8 * DAY)
