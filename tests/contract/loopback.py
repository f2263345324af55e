"""An HTTP server on a free loopback port, for the stand-in and the gateway."""

import dataclasses
import email.message
import http.server
import socket
import ssl
import struct
import sys
import threading
import time
from typing import Any, Optional, TypeVar

from contract.client import Answer

Self = TypeVar("Self", bound="LoopbackServer")


@dataclasses.dataclass
class Request:
    path: str
    headers: email.message.Message
    body: bytes
    client_port: int
    arrived: float = dataclasses.field(default_factory=time.monotonic)


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "LoopbackServer"

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.answer(Request(self.path, self.headers, body, self.client_address[1]))
        if answer is None:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            self.close_connection = True
            return
        self.send_response(answer.status)
        for name, value in {**answer.headers, "Content-Length": str(len(answer.body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body)

    do_GET = do_POST

    def log_message(self, format: str, *args: Any) -> None:
        pass


class LoopbackServer(http.server.ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, tls: Optional[ssl.SSLContext] = None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, True, do_handshake_on_connect=False)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()

    def answer(self, request: Request) -> Optional[Answer]:
        """None resets the connection."""
        raise NotImplementedError

    def handle_error(self, request: Any, client_address: Any) -> None:
        # Clients hang up and fail handshakes on purpose.
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, client_address)

    def __enter__(self: Self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *args: Any) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()
