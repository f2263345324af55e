"""A strict stand-in for Pyroscope: both push routes, and the queries that Wick makes."""

import dataclasses
import gzip
import json
import threading
import time
from typing import Any, Optional

from contract import queries
from contract.client import CONFIGURATION, PUSH, QUERIER, Answer
from contract.loopback import LoopbackServer, Request
from contract.uploads import (
    Refusal,
    Upload,
    check_limits,
    check_time,
    decode_folded,
    decode_pprof,
    decode_push,
)


@dataclasses.dataclass
class Limits:
    """The server's settings, which a test may change while it runs."""

    burst_bytes: int = 2 << 20
    bytes_per_second: int = 4 << 20
    oldest_seconds: float = 3600
    series: Optional[int] = None  # only v1 storage has this one


def json_answer(status: int, content: Any) -> Answer:
    return Answer(status, json.dumps(content).encode(), {"Content-Type": "application/json"})


class StandIn(LoopbackServer):
    def __init__(self) -> None:
        super().__init__()
        self.reader = queries.Reader()
        self._lock = threading.Lock()
        self._uploads: list[Upload] = []
        self.limits = Limits()
        self.release = (2, 0)
        self._series: set[Any] = set()
        self._allowance = float(self.limits.burst_bytes)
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
            if path == "/api/v1/status/buildinfo":
                return json_answer(200, {"data": {"version": "{}.{}.0".format(*self.release)}})
            if path == CONFIGURATION:
                return Answer(200, self.reader.configuration(), {"Content-Type": "text/plain"})
        except Refusal as refusal:
            return json_answer(refusal.status, {"code": refusal.code, "message": refusal.message})
        return Answer(404, b"404 page not found\n", {"Content-Type": "text/plain; charset=utf-8"})

    def stored(self) -> list[Upload]:
        with self._lock:
            return [upload for upload in self._uploads if upload.samples]

    def forget_series(self) -> None:
        """As v1 storage does at a restart."""
        self._series.clear()

    def _push(self, request: Request) -> Answer:
        if request.headers["Content-Type"] != "application/proto":
            return Answer(415)
        encoding = request.headers.get("Content-Encoding", "identity")
        if encoding not in ("identity", "gzip"):
            raise Refusal(f'unknown compression "{encoding}"', 501, "unimplemented")
        body = gzip.decompress(request.body) if encoding == "gzip" else request.body
        refusals = []
        for labels, raw in decode_push(body):
            try:
                self._store(decode_pprof(labels, raw, self.release >= (1, 2)))
            except Refusal as refusal:
                refusals.append(refusal)
        if refusals:
            raise refusals[0]
        return Answer(200, b"", {"Content-Type": "application/proto"})

    def _store(self, uploads: list[Upload]) -> None:
        """The sample types of one profile. The checks are in the server's order."""
        with self._lock:
            self._charge(sum(upload.size for upload in uploads))
            for upload in uploads:
                check_time(upload, self.limits.oldest_seconds)
                check_limits(upload)
            for upload in uploads:
                self._admit(upload)
                self._uploads.append(upload)

    def _charge(self, size: int) -> None:
        elapsed = time.monotonic() - self._allowance_at
        self._allowance_at += elapsed
        earned = elapsed * self.limits.bytes_per_second
        self._allowance = min(self.limits.burst_bytes, self._allowance + earned)
        if size > self._allowance:
            message = f"push rate limit (4.0 MiB) exceeded while adding {size} B"
            raise Refusal(message, 429, "resource_exhausted")
        self._allowance -= size

    def _admit(self, upload: Upload) -> None:
        series, most = (upload.type, frozenset(upload.labels.items())), self.limits.series
        if most is not None and series not in self._series and len(self._series) >= most:
            message = f"Maximum active series limit exceeded ({len(self._series)}/{most})"
            raise Refusal(message, 429, "resource_exhausted")
        self._series.add(series)
