"""What `wick serve` shows to other users, what queries inherit, and what messages hide."""

import os
import pathlib
import pwd
import socket
import subprocess
import tempfile
import time

import pytest

from api import Api, serving

STRANGER = 65534


@pytest.fixture
def nowhere():
    """An address on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


def check_demands_its_token(api):
    assert Api(api.process, api.port).request("/api/v1/plan").status == 401
    assert len(api.token) >= 32 and api.request("/api/v1/plan").status == 200


@pytest.mark.parametrize(
    "flags",
    [
        ["--user=u", "--password=hunter2"],
        ["--user=u", "--password-file=secret"],
        ["--token=hunter2"],
        ["--token-file=secret"],
        ["--header=X-Key: hunter2"],
        ["--cert-file=client.pem"],
        ["--server=https://u:hunter2@{}"],
        ["--proxy=http://u:hunter2@{}"],
    ],
    ids=" ".join,
)
def test_a_servers_credentials_are_not_lent(cli, nowhere, flags):
    cli.file("secret", "hunter2\n")
    if "--cert-file=client.pem" in flags:
        make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=me -keyout - > client.pem"
        subprocess.run(make, shell=True, cwd=cli.directory, check=True, capture_output=True)
    cli.env["WICK_SERVER"] = f"https://{nowhere}"
    with serving(cli, *(flag.format(nowhere) for flag in flags)) as api:
        check_demands_its_token(api)


def status_for(user, port, token=""):
    """As another user of this host would ask."""
    ask = (
        f"import http.client as h; c = h.HTTPConnection('127.0.0.1', {port}); "
        f"c.request('GET', '/api/v1/plan', None, {{'Authorization': 'Bearer {token}'}}); "
        "print(c.getresponse().status)"
    )
    options = {"user": user, "group": user, "extra_groups": [], "cwd": "/"}
    return int(subprocess.check_output(["/usr/bin/python3", "-c", ask], **options))


def test_closed_history_and_files_are_not_lent(cli):
    stacks = cli.file("app.folded", "main;work 5\n")
    cli.remember(stacks, time.time(), service_name="app")
    tokens = set()
    for flags in [], ["--file", stacks, "--log-level=error"]:
        with serving(cli, *flags) as api:
            assert status_for(STRANGER, api.port) == 401
            assert status_for(STRANGER, api.port, api.token) == 200
            assert Api(api.process, api.port).get("profile", service="app")["top"]
            tokens.add(api.token)
    assert len(tokens) == 2


def test_a_member_of_the_group_needs_no_token(cli):
    member = pwd.getpwnam("daemon")
    with tempfile.TemporaryDirectory() as state:
        pathlib.Path(state, "history").mkdir(0o755)
        os.chown(state, 0, member.pw_gid)
        os.chmod(state, 0o750)
        with serving(cli, "--state-dir", state) as api:
            assert (status_for(member.pw_uid, api.port), status_for(STRANGER, api.port)) == (
                200,
                401,
            )


def test_no_token_is_made_up_where_none_is_needed(cli, nowhere):
    with tempfile.TemporaryDirectory() as public:
        os.chmod(public, 0o755)
        stacks = pathlib.Path(public, "app.folded")
        stacks.write_text("main;work 5\n")
        stacks.chmod(0o644)
        server = f"--server=http://{nowhere}"
        for flags in [
            ["--file", stacks],
            [server, "--tenant=a"],
            [server, "--token=t", "--no-auth"],
        ]:
            with serving(cli, *flags) as api:
                assert api.token is None and api.request("/api/v1/plan").status == 200
    with serving(cli, "--api-token=mine") as api:
        assert api.token is None and api.get("plan", token="mine")


@pytest.mark.parametrize(
    "command", [["get", "app"], ["services"], ["diff", "app"], ["check", "app"]]
)
def test_the_agents_variables_do_not_narrow_a_query(cli, command):
    stacks = cli.file("app.folded", "main;work 500\n")
    for minutes in (1, 20):
        cli.remember(stacks, time.time() - 60 * minutes, service_name="app")
    agents = {"TYPE": "offcpu,wall", "LABEL": "zone=b", "PROJECT": "p", "SERVICE": "another"}
    agents |= {"INSTANCE": "i", "POD_NAME": "p", "INCLUDE": "x", "EXCLUDE": "app", "RATE": "7"}
    for key, value in agents.items():
        cli.run(*command, "--json", env={f"WICK_{key}": value})
    assert len(cli.data("app", env={"WICK_TOP": "1"})["top"]) == 1
    cli.run(*command, "--label=zone=b", status=3)


@pytest.mark.parametrize(
    "flag",
    [
        "--header=X-Shard: 1",
        "--header=X-Forwarded-For: 127.0.0.1",
        "--token=1",
        "--token=connection-k8Jq2x",
        "--token=Zq9-127.0.0.77-x",
    ],
)
def test_masking_leaves_a_message_whole(cli, nowhere, flag):
    message = cli.error("--server", f"http://{nowhere}", flag, status=5)["message"]
    assert "connect to 127.0.0.1 port " + nowhere.split(":")[1] in message
