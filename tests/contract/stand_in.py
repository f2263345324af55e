"""A strict stand-in for Pyroscope: both push routes, and the queries that Wick makes."""

import gzip
import json
import threading
import time
from typing import Any

from contract import queries
from contract.client import CONFIGURATION, PUSH, QUERIER, Answer
from contract.loopback import LoopbackServer, Request
from contract.uploads import Refusal, Upload, check_limits, decode_folded, decode_push

BURST_BYTES = 2 << 20
BYTES_PER_SECOND = 4 << 20


def json_answer(status: int, content: Any) -> Answer:
    return Answer(status, json.dumps(content).encode(), {"Content-Type": "application/json"})


class StandIn(LoopbackServer):
    def __init__(self) -> None:
        super().__init__()
        self.reader = queries.Reader()
        self._lock = threading.Lock()
        self._uploads: list[Upload] = []
        self._allowance = float(BURST_BYTES)
        self._allowance_at = time.monotonic()

    def answer(self, request: Request) -> Answer:
        path, _, query = request.path.partition("?")
        try:
            if path == PUSH:
                return self._push(request)
            if path == "/ingest":
                self._store(decode_folded(query, request.body))
                return Answer(200)
            method = path.removeprefix(QUERIER)
            if method in queries.METHODS:
                kind = request.headers["Content-Type"]
                reply = self.reader.answer(method, kind, request.body, self.stored())
                return Answer(200, reply, {"Content-Type": kind})
            if path == CONFIGURATION:
                return Answer(200, self.reader.configuration(), {"Content-Type": "text/plain"})
        except Refusal as refusal:
            return json_answer(refusal.status, {"code": refusal.code, "message": refusal.message})
        return Answer(404, b"404 page not found\n", {"Content-Type": "text/plain; charset=utf-8"})

    def stored(self) -> list[Upload]:
        with self._lock:
            return [upload for upload in self._uploads if upload.samples]

    def _push(self, request: Request) -> Answer:
        if request.headers["Content-Type"] != "application/proto":
            return Answer(415)
        encoding = request.headers.get("Content-Encoding", "identity")
        if encoding not in ("identity", "gzip"):
            raise Refusal(f'unknown compression "{encoding}"', 501, "unimplemented")
        self._store(
            decode_push(gzip.decompress(request.body) if encoding == "gzip" else request.body)
        )
        return Answer(200, b"", {"Content-Type": "application/proto"})

    def _store(self, uploads: list[Upload]) -> None:
        for upload in uploads:
            check_limits(upload)
            with self._lock:
                elapsed = time.monotonic() - self._allowance_at
                self._allowance_at += elapsed
                self._allowance = min(BURST_BYTES, self._allowance + elapsed * BYTES_PER_SECOND)
                if upload.size > self._allowance:
                    raise Refusal("push rate limit (4.0 MiB) exceeded", 429, "resource_exhausted")
                self._allowance -= upload.size
                self._uploads.append(upload)
