"""A TLS server that has a name, and the name server that knows it. Both listen on loopback."""

import contextlib
import dataclasses
import pathlib
import random
import socket
import socketserver
import struct
import threading

from contract.gateway import Gateway, Identity

NAME = "pyroscope.wick.test"
IPV4_RECORD = 1


class Resolver(socketserver.BaseRequestHandler):
    def handle(self):
        query, connection = self.request
        question = query[12 : query.index(0, 12) + 5]
        labels = b"".join(bytes([len(label)]) + label.encode() for label in NAME.split("."))
        is_known = question == labels + struct.pack("!xHH", IPV4_RECORD, 1)
        reply = query[:2] + struct.pack("!5H", 0x8180, 1, is_known, 0, 0) + question
        if is_known:
            reply += struct.pack("!3HIH", 0xC00C, IPV4_RECORD, 1, 60, 4)
            reply += socket.inet_aton("127.0.0.1")
        connection.sendto(reply, self.client_address)


@dataclasses.dataclass
class NamedServer:
    port: int
    resolver: str
    authority: pathlib.Path

    @property
    def url(self):
        return f"https://{NAME}:{self.port}"

    def introduce_to(self, root):
        (root / "etc").mkdir(exist_ok=True)
        (root / "etc/resolv.conf").unlink(missing_ok=True)
        (root / "etc/resolv.conf").write_text(f"nameserver {self.resolver}\n")


@contextlib.contextmanager
def named_server(pyroscope, folder):
    identity = Identity(folder, "server", f"DNS:{NAME}")
    # resolv.conf cannot name a port, so each test takes an address of its own.
    address = f"127.53.{random.randint(1, 254)}.{random.randint(1, 254)}"
    with (
        Gateway(pyroscope, identity.server_context()) as gateway,
        socketserver.UDPServer((address, 53), Resolver) as resolver,
    ):
        threading.Thread(target=resolver.serve_forever, args=(0.02,), daemon=True).start()
        yield NamedServer(gateway.server_port, address, pathlib.Path(identity.cert))
        resolver.shutdown()
