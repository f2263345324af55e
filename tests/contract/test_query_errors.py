"""Each error through the command line and through HTTP, with its code, status and exit code."""

import datetime
import itertools
import socket

import pytest

from api import serving
from contract.client import Answer, unique_service
from contract.stand_in import json_answer
from contract.windows import Windows, minutes_ago

CODES = {
    "INVALID_REQUEST": (400, 2),
    "NO_DATA": (404, 3),
    "TIER_RETENTION_EXCEEDED": (403, 4),
    "PYROSCOPE_UNAVAILABLE": (503, 5),
    "PYROSCOPE_REJECTED": (502, 1),
}
PAGE = b"<html><h1>Sign in</h1></html>", {"Content-Type": "text/html"}


def provoke(cli, flags, code, service, route="profile", **parameters):
    status, exit_code = CODES[code]
    words = [f"--{key.replace('_', '-')}={value}" for key, value in parameters.items()]
    command = {"profile": "get"}.get(route, route)
    printed = cli.error(service, *flags, *words, status=exit_code, command=command)
    with serving(cli, *flags) as api:
        served = api.get(route, status, service=service, **parameters)
    assert printed["code"] == served["code"] == f"PROFILING_{code}"
    for error in printed, served:
        error["details"].pop("earliest", None)
    assert printed["details"] == served["details"]
    return served


@pytest.fixture(scope="module")
def known(pyroscope):
    """A service with one window, 20 minutes old, in a project of the same name."""
    windows = Windows(unique_service())
    windows.start = minutes_ago(20)
    windows.add(windows.start, {"main": 200}, pod="api-1", project=windows.service).push(pyroscope)
    return windows


@pytest.fixture
def server(gateway):
    return ["--server", gateway.url]


def test_a_bad_request_never_reaches_the_server(cli, server, gateway):
    provoke(cli, server, "INVALID_REQUEST", "api", focus="(")
    provoke(cli, server, "INVALID_REQUEST", "api", time_range="soon")
    assert not gateway.requests


def test_no_data_says_which_case_it_is(cli, server, known):
    def details(service, **parameters):
        return provoke(cli, server, "NO_DATA", service, **parameters)["details"]

    assert details(known.service + "x") == {"reason": "unknown_service", "nearest": known.service}
    idle = details(known.service)
    assert idle["reason"] == "idle"
    assert datetime.datetime.fromisoformat(idle["last_sample"]).timestamp() == known.start + 1
    assert cli.data(known.service, *server, "--to", idle["last_sample"])["top"]
    assert details(known.service, label="pod=api1")["nearest"] == "pod=api-1"
    assert details(known.service, type="alloc")["reason"] == "no_such_type"
    assert details(known.service, route="diff", time_range="30m")["side"] == "base"


def test_retention_is_decided_before_asking(cli, server, gateway, known):
    error = provoke(cli, server, "TIER_RETENTION_EXCEEDED", known.service, time_range="168h1s")
    assert error["details"]["max_window_seconds"] == 604800
    error = provoke(cli, server, "TIER_RETENTION_EXCEEDED", "api", "diff", time_range="85h")
    assert error["details"]["max_window_seconds"] == 302400
    assert not gateway.requests
    assert cli.data(known.service, *server, "--time-range", "7d")["metadata"]["samples"] == 200
    footer = cli.run("get", known.service, *server, "--time-range=1h", "--tier=Pro").stdout
    assert "Tier: Pro · retention 168h · window 1h" in footer


def test_a_project_has_its_plan_whatever_the_caller_says(cli, server, known):
    name = known.service
    config = cli.file("plans.toml", f"[plan.Free]\nretention = '10m'\nprojects = ['{name}']\n")
    flags = [*server, "--config", config]
    for narrowed in {"project": name}, {"label": f"project={name}"}, {}:
        error = provoke(cli, flags, "TIER_RETENTION_EXCEEDED", name, time_range="1h", **narrowed)
        assert (error["details"]["tier"], error["details"]["max_window_seconds"]) == ("Free", 600)
    with serving(cli, *flags) as api:
        assert api.get("plan", project=name)["retention_seconds"] == 600
        api.get("profile", 404, service=name + "x", time_range="1h")
        for chosen in {"tier": "Pro"}, {"retention": "1000h"}:
            api.get("profile", 400, service=name, time_range="1h", **chosen)


FAULTS = {
    "reset": None,
    "overload": json_answer(429, {"code": "resource_exhausted", "message": "too many"}),
    "fault": json_answer(500, {"code": "unknown", "message": "oops"}),
    "gateway page": Answer(502, *PAGE),
    "login page": Answer(200, *PAGE),
    "garbage": Answer(200, b"\xff\xff\xff", {"Content-Type": "application/proto"}),
    "too large": Answer(200, bytes(65 << 20), {"Content-Type": "application/proto"}),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_broken_server_is_unavailable(cli, server, gateway, fault):
    gateway.rule = lambda request: FAULTS[fault]
    assert "<html" not in provoke(cli, server, "PYROSCOPE_UNAVAILABLE", "api")["message"]
    provoke(cli, server, "PYROSCOPE_UNAVAILABLE", "", "services")


def test_a_stalled_or_absent_server_is_unavailable(cli, server, gateway):
    gateway.rule = gateway.hang
    provoke(cli, [*server, "--server-timeout", "200ms"], "PYROSCOPE_UNAVAILABLE", "api")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        provoke(cli, ["--server", url], "PYROSCOPE_UNAVAILABLE", "api")


def test_one_failed_day_fails_the_week(cli, server, gateway, known):
    arrivals = itertools.count()
    gateway.rule = lambda r: FAULTS["fault"] if next(arrivals) == 2 else gateway.forward(r)
    cli.error(known.service, *server, "--time-range", "7d", status=5)


def test_a_request_that_the_server_cancels_is_sent_once_more(cli, server, gateway, known):
    cancelled = json_answer(500, {"code": "unknown", "message": "canceled: stream error"})
    gateway.rule = lambda r: cancelled if len(gateway.requests) == 1 else gateway.forward(r)
    assert cli.data(known.service, *server, "--time-range", "1h")["metadata"]["samples"] == 200


def test_wrong_credentials_are_their_own_error(cli, server, gateway, known):
    def guard(request):
        right = request.headers["Authorization"] == "Bearer right"
        return gateway.forward(request) if right else Answer(401, *PAGE)

    gateway.rule = guard
    error = provoke(cli, [*server, "--token", "hunter2"], "PYROSCOPE_REJECTED", known.service)
    assert "credentials" in error["message"] and "hunter2" not in error["message"]
    assert cli.data(known.service, *server, "--token", "right", "--time-range", "1h")["top"]


def test_a_token_reaches_only_its_projects(cli, server, known, pyroscope, service):
    odd = 'x",project!="\\\n}é'
    Windows(service).add(minutes_ago(1), {"own": 1}, project=service, pod=odd).push(pyroscope)
    config = cli.file("clients.toml", f"[client.a]\ntoken = 'a'\nprojects = ['{service}']\n")
    theirs = known.service
    with serving(cli, *server, "--config", config) as api:
        for token in None, "wrong":
            assert api.get("services", 401, token)["code"] == "PROFILING_UNAUTHORIZED"
        for route in "profile", "diff", "timeline", "services", "labels", "plan":
            api.get(route, 401, "a", project=theirs)
        api.get("profile", 401, "a", label=f"project={theirs}")
        api.get("diff", 401, "a", base=f"project={theirs}")
        listed = api.get("services", token="a", time_range="1h")["services"]
        assert [row["name"] for row in listed] == [service]
        for name in theirs, f'{theirs}",project="{theirs}', '"}':
            error = api.get("profile", 404, "a", service=name, time_range="1h")
            assert error["details"] == {"reason": "unknown_service", "nearest": service}
        assert api.get("profile", token="a", label=f"pod={odd}")["top"][0]["name"] == "own"
