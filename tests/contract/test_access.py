"""TLS, credentials, tenants, prefixes and proxies, through a gateway in front of the server."""

import base64
import json
import urllib.parse

import pytest

from contract.client import Answer
from contract.gateway import Gateway, Identity
from contract.pusher import ONE_STACK, profile
from contract.stand_in import json_answer

SECRET = 'Kx9"vQ/2m@Zr7+Lw'
BASIC = "Basic " + base64.b64encode(f"alice:{SECRET}".encode()).decode()


def require(gateway, **headers):
    def rule(request):
        known = all(request.headers[k.replace("_", "-")] == v for k, v in headers.items())
        return gateway.forward(request) if known else Answer(401, b"<html>Who?</html>")

    gateway.rule = rule


@pytest.fixture
def arrives(pyroscope, service):
    def check(pusher):
        pusher.submit(profile(service))
        pusher.drain()
        return pyroscope.stacks(service) == ONE_STACK

    return check


def test_prefix_tenant_basic_and_extra_headers(start, gateway, arrives, protocol):
    gateway.prefix = "/behind/here"
    require(gateway, Authorization=BASIC, X_Scope_OrgID="team-a", X_Extra="1: 2")
    options = {"user": "alice", "password": SECRET, "tenant": "team-a", "protocol": protocol}
    assert arrives(start(url=gateway.url + "/behind/here/", headers=["X-Extra: 1: 2"], **options))


def test_credentials_in_the_url(start, gateway, arrives):
    require(gateway, Authorization=BASIC)
    userinfo = "alice:" + urllib.parse.quote(SECRET, safe="")
    assert arrives(start(url=gateway.url.replace("//", f"//{userinfo}@")))


def test_a_proxy(start, gateway, pyroscope, arrives):
    with Gateway(pyroscope) as bypassed:
        gateway.prefix = bypassed.url
        require(gateway, Proxy_Authorization=BASIC)
        userinfo = "alice:" + urllib.parse.quote(SECRET, safe="")
        assert arrives(start(url=bypassed.url, proxy=gateway.url.replace("//", f"//{userinfo}@")))
        assert bypassed.requests == []


@pytest.mark.parametrize("kind", ["token", "password"])
def test_a_wrong_secret_loses_nothing(start, gateway, pyroscope, service, tmp_path, kind):
    require(gateway, Authorization=f"Bearer {SECRET}" if kind == "token" else BASIC)
    secret = tmp_path / "secret"
    secret.write_text("expired\n")
    user = "" if kind == "token" else "alice"
    pusher = start(url=gateway.url, user=user, **{f"{kind}_file": str(secret)})
    pusher.submit(profile(service))
    assert "check the credentials" in pusher.await_failures(3)["problem"]
    secret.write_text(SECRET + "\n")
    assert pusher.drain()["refused"] == 0
    assert pyroscope.stacks(service) == ONE_STACK


@pytest.mark.parametrize("status", [400, 401, 500])
def test_echoed_secrets_are_not_logged(start, gateway, service, status):
    def echo(request):
        forms = [str(request.headers), SECRET, SECRET[:9], json.dumps(SECRET)]
        forms.append(urllib.parse.quote(SECRET, safe=""))
        return json_answer(status, {"code": "unknown", "message": " ".join(forms[::-1])})

    gateway.rule = echo
    url = gateway.url.replace("//", f"//alice:{urllib.parse.quote(SECRET, safe='')}@")
    pusher = start(url=url, headers=["X-Api-Key: hunter2hunter2"])
    pusher.submit(profile(service))
    shown = pusher.stats(finish=5000)["problem"] + pusher.log
    assert f"HTTP {status}" in pusher.log
    assert not [part for part in ("vQ", "Zr7", "hunter", BASIC[8:20]) if part in shown]


@pytest.mark.parametrize(
    "answer, advice",
    [
        (Answer(307, b"", {"Location": "/moved"}), "redirects are not followed"),
        (Answer(200, b"<html>Sign in</html>", {"Content-Type": "text/html"}), "a web page"),
        (Answer(400, b"Plain HTTP sent to an HTTPS port"), "check the URL"),
        (Answer(404), "check the URL"),
        (json_answer(401, {"code": "unauthenticated", "message": "no org id"}), "--tenant"),
        (Answer(200, b"x" * 10**6), "over the limit"),
    ],
)
def test_an_answer_that_is_not_about_the_data_keeps_it(start, gateway, service, answer, advice):
    gateway.rule = lambda request: answer
    pusher = start(url=gateway.url)
    pusher.submit(profile(service))
    stats = pusher.await_failures(2)
    assert (stats["pending"], stats["accepted"], stats["refused"]) == (1, 0, 0)
    assert advice in pusher.log
    assert len({request.path for request in gateway.pushes()}) == 1


def test_tls(start, pyroscope, service, tmp_path):
    server = Identity(tmp_path, "server", "IP:127.0.0.1")
    client = Identity(tmp_path, "client", "DNS:client.test")
    good = {"ca_file": server.cert, "cert_file": client.cert, "key_file": client.key}
    with Gateway(pyroscope, server.server_context(client)) as gateway:
        for i, change in enumerate(
            [{"ca_file": ""}, {"ca_file": client.cert}, {"cert_file": "", "key_file": ""}]
        ):
            pusher = start(url=gateway.url, **good | change)
            pusher.submit(profile(service, attempt=str(i)))
            problem = pusher.await_failures()["problem"]
            assert "certificate" in problem or "cert_file" in change
            pusher.kill()
        assert gateway.requests == []
        assert start(url=gateway.url, **good).drain()["accepted"] == 3
    assert len(pyroscope.series(service)) == 3


def test_a_certificate_for_another_host(start, pyroscope, service, tmp_path):
    other = Identity(tmp_path, "other", "DNS:other.test")
    with Gateway(pyroscope, other.server_context()) as gateway:
        pusher = start(url=gateway.url, ca_file=other.cert)
        pusher.submit(profile(service))
        assert "subject name" in pusher.await_failures()["problem"]
        assert gateway.requests == []
