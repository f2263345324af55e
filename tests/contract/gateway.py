"""What people put in front of Pyroscope, and what goes wrong there: TLS, credentials and faults."""

import pathlib
import ssl
import subprocess
from typing import Callable, Optional

from contract.client import CONFIGURATION, QUERIER, Answer, Pyroscope
from contract.loopback import LoopbackServer, Request

Rule = Callable[[Request], Optional[Answer]]


def is_query(request: Request) -> bool:
    return QUERIER in request.path


class Gateway(LoopbackServer):
    """Answers by `rule`, which a test replaces, and which at first forwards everything."""

    def __init__(self, upstream: Pyroscope, tls: Optional[ssl.SSLContext] = None):
        super().__init__(tls)
        self.upstream = upstream
        self.prefix = ""
        self.rule: Rule = self.forward
        self.requests: list[Request] = []
        self.forwarded: list[Request] = []

    def answer(self, request: Request) -> Optional[Answer]:
        self.requests.append(request)
        return self.rule(request)

    def forward(self, request: Request) -> Answer:
        if not request.path.startswith(self.prefix + "/"):
            return Answer(404)
        self.forwarded.append(request)
        if request.path == self.prefix + CONFIGURATION:
            return self.upstream.get(CONFIGURATION)
        headers = {"Content-Type": request.headers["Content-Type"]}
        return self.upstream.post(request.path.removeprefix(self.prefix), request.body, headers)

    def pushes(self) -> list[Request]:
        return [request for request in self.requests if not is_query(request)]

    def hang(self, request: Request) -> None:
        self.closing.wait()


class Identity:
    """A self-signed certificate, which is thus its own authority."""

    def __init__(self, folder: pathlib.Path, name: str, subject: str):
        self.cert, self.key = str(folder / f"{name}.crt"), str(folder / f"{name}.key")
        command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
        names = ["-subj", f"/CN={name}", "-addext", f"subjectAltName={subject}"]
        files = ["-out", self.cert, "-keyout", self.key]
        subprocess.run(command.split() + names + files, check=True, capture_output=True)

    def server_context(self, client: Optional["Identity"] = None) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.cert, self.key)
        if client:
            context.verify_mode = ssl.CERT_REQUIRED
            context.load_verify_locations(client.cert)
        return context
