"""`wick serve`: its description, its guards and its limits."""

import concurrent.futures
import contextlib
import socket
import subprocess
import time

import pytest

from api import DESCRIPTION, SPEC, resolved, serving
from contract.gateway import Gateway
from contract.pusher import eventually
from program import BUILD

ROUTES = ["profile", "diff", "timeline", "moments", "events", "services", "labels", "plan"]


@pytest.fixture
def api(cli, stacks):
    for age in 10, 1000:
        cli.remember(stacks, time.time() - age, service_name="api")
    with serving(cli) as started:
        yield started


def test_the_description_lists_exactly_the_routes_and_their_parameters(api):
    assert api.request("/api/v1/openapi.json").body == DESCRIPTION.read_bytes()
    assert set(SPEC["paths"]) == {"/healthz", *(f"/api/v1/{r}" for r in [*ROUTES, "openapi.json"])}
    for route in ROUTES:
        assert api.get(route, 404 if route == "moments" else 200)  # this history has no timings
        accepted = api.get(route, 400, bogus=1)["message"].split("of: ")[1].split(", ")
        described = SPEC["paths"][f"/api/v1/{route}"]["get"]["parameters"]
        assert sorted(accepted) == sorted(resolved(each)["name"] for each in described)


def test_json_is_exactly_what_the_api_returns(cli, api):
    end = int(time.time())
    for route, *command in (
        ["profile", "get"],
        ["diff"] * 2,
        ["services"] * 2,
        ["timeline", "get", "--timeline"],
    ):
        printed = cli.run(*command, "api", "--json", "--to", end).stdout
        assert api.request(f"/api/v1/{route}?service=api&to={end}").body.decode() == printed


def test_downloads_are_the_files_of_get(cli, api):
    end = int(time.time())
    for form in "pprof", "folded", "csv":
        cli.run("get", "--to", end, "-o", f"a.{form}")
        answer = api.request(f"/api/v1/profile?to={end}&format={form}")
        assert answer.body == (cli.directory / f"a.{form}").read_bytes()


def test_a_file_is_served_and_no_other_can_be_named(cli, stacks):
    with serving(cli, "--file", stacks) as api:
        assert api.get("profile", lines="")["top"][0]["name"] == "parse"
        assert api.get("services")["services"][0]["total"] == 100
        assert api.get("timeline")["series"][0]["points"] == []
        assert api.get("labels")["types"] == ["cpu"] and api.get("plan")["tier"] is None
        for route, name in ("diff", "base"), ("profile", "file"), ("profile", "server"):
            api.get(route, 400, **{name: stacks})


@pytest.mark.parametrize(
    "host, status",
    [
        ("localhost:1", 200),
        ("[::1]:1", 200),
        ("Wick.Test", 200),
        ("localhost.test", 400),
        ("", 400),
    ],
)
def test_the_host_header_is_checked(cli, host, status):
    with serving(cli, "--allow-host", "wick.test") as api:
        assert api.request("/api/v1/plan", headers={"Host": host}).status == status


@pytest.mark.parametrize("address, words", [("0.0.0.0:0", "--no-auth"), ("4041", "not an address")])
def test_an_open_address_needs_a_token(cli, address, words):
    assert words in cli.run("serve", "--listen", address, status=2).stderr


def test_tokens_from_a_file_and_for_several_projects(cli):
    secret = cli.file("token", "b\n")
    config = cli.file("c.toml", f"[client.b]\ntoken-file = '{secret}'\nprojects = ['x', 'y']\n")
    with serving(cli, "--config", config, "--api-token", "all") as api:
        assert api.request("/healthz").status == 200
        assert api.get("plan", token="all")["all_projects"]
        assert [each["project"] for each in api.get("plan", token="b")["projects"]] == ["x", "y"]
        api.get("profile", 400, "b")
        api.get("plan", 401, "allall")
    cli.run("serve", "--config", cli.file("c.toml", "[client.b]\ntoken = 'b'\n"), status=2)


def test_requests_are_limited(api):
    assert api.request("/api/v1/profile?focus=" + "a" * 40_000).status in (413, 414)
    assert api.request("/healthz", headers={"Content-Length": str(10**9)}).status == 413
    assert api.request("/healthz", "DELETE").status == 405
    assert api.request("/absent").json()["error"]["code"] == "PROFILING_INVALID_REQUEST"
    assert "costly" in api.get("profile", 400, focus=".{999}" * 50)["message"]
    api.get("profile", 400, top=[1, 2])
    api.get("timeline", 400, step="1s", time_range="7d")
    api.get("profile", 404, service="api\0")


def test_a_connection_past_the_limit_is_closed(cli):
    with serving(cli, "--max-connections", 1) as api:
        with socket.create_connection(("127.0.0.1", api.port)) as held:
            held.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert held.recv(100).startswith(b"HTTP/1.1 200")
            with pytest.raises(ConnectionError):
                api.request("/healthz")


def test_a_stalled_server_holds_up_neither_health_nor_the_stop(cli):
    with Gateway(None) as stalled, concurrent.futures.ThreadPoolExecutor() as pool:
        stalled.rule = stalled.hang
        with serving(cli, "--server", stalled.url, "--server-timeout=1h", "--max-queries=1") as api:
            waiting = pool.submit(api.request, "/api/v1/profile?service=api")
            eventually(lambda: stalled.requests)
            assert api.request("/healthz").json() == {"status": "ok"}
            assert "still waiting" in api.get("profile", 503)["message"]
            assert len(stalled.requests) == 1
        with contextlib.suppress(ConnectionError):
            assert waiting.result().status == 503


def test_other_commands_do_not_load_the_http_library():
    needed = subprocess.check_output(["readelf", "--dynamic", BUILD / "wick"], text=True)
    assert "libc.so" in needed and "microhttpd" not in needed and "gnutls" not in needed
