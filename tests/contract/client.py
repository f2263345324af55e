"""Reads profiles back through Pyroscope's query API."""

import collections
import dataclasses
import http.client
import json
import re
import time
import urllib.parse
import uuid
from typing import Any, Optional

CPU = "process_cpu:cpu:nanoseconds:cpu:nanoseconds"
PUSH = "/push.v1.PusherService/Push"
CONFIGURATION = "/api/v1/status/config"
QUERIER = "/querier.v1.QuerierService/"

Stacks = dict[tuple[str, ...], int]


def unique_service(stem: str = "test") -> str:
    return f"{stem}-{uuid.uuid4().hex[:12]}"


@dataclasses.dataclass
class Answer:
    status: int
    body: bytes = b""
    headers: dict[str, str] = dataclasses.field(default_factory=dict)

    def json(self) -> Any:
        return json.loads(self.body)


class Pyroscope:
    """Times are Unix seconds. A query covers the last two hours unless told otherwise."""

    def __init__(self, url: str):
        self.url = url.rstrip("/")

    def get(self, path: str) -> Answer:
        return self._send("GET", path, None, {})

    def post(self, path: str, body: bytes, headers: dict[str, str]) -> Answer:
        return self._send("POST", path, body, headers)

    @property
    def storage(self) -> str:
        """v1, v2 or v1-v2-dual."""
        named = re.search(
            r"^architecture_storage: (.*)", self.get(CONFIGURATION).body.decode(), re.M
        )
        return named[1] if named else "v1"

    def _send(
        self, method: str, path: str, body: Optional[bytes], headers: dict[str, str]
    ) -> Answer:
        url = urllib.parse.urlsplit(self.url)
        kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        connection = kind(url.netloc, timeout=30)
        try:
            connection.request(method, url.path + path, body, headers)
            reply = connection.getresponse()
            content_type = reply.getheader("Content-Type")
            kept = {"Content-Type": content_type} if content_type else {}
            return Answer(reply.status, reply.read(), kept)
        finally:
            connection.close()

    def stacks(
        self,
        service: str,
        start: Optional[float] = None,
        end: Optional[float] = None,
        kind: str = CPU,
        **labels: str,
    ) -> Stacks:
        """Values by stack, root first."""
        stacks: Stacks = collections.Counter()
        for frames, value in self.samples(service, start, end, kind, **labels):
            stacks[tuple(name for name, _, _ in frames)] += value
        return dict(stacks)

    def samples(
        self,
        service: str,
        start: Optional[float] = None,
        end: Optional[float] = None,
        kind: str = CPU,
        **labels: str,
    ) -> list[tuple[list[tuple[str, str, int]], int]]:
        """As `stacks`, with each frame as (name, file, line)."""
        request = {"profileTypeID": kind, "labelSelector": _selector(service, labels)}
        profile = self._query("SelectMergeProfile", request, start, end)
        strings = profile.get("stringTable", [])
        functions = {
            each["id"]: (strings[int(each.get("name", 0))], strings[int(each.get("filename", 0))])
            for each in profile.get("function", [])
        }
        locations = {
            each["id"]: [
                (*functions[line["functionId"]], int(line.get("line", 0))) for line in each["line"]
            ]
            for each in profile.get("location", [])
        }
        return [
            ([f for at in each["locationId"] for f in locations[at]][::-1], int(each["value"][0]))
            for each in profile.get("sample", [])
        ]

    def series(self, service: str) -> list[dict[str, str]]:
        """The label sets of a service, without the server's own `__` labels."""
        found = self._query("Series", {"matchers": [_selector(service, {})]}, None, None)
        return [
            {x["name"]: x["value"] for x in each["labels"] if not x["name"].startswith("__")}
            for each in found.get("labelsSet", [])
        ]

    def _query(
        self, method: str, request: dict[str, Any], start: Optional[float], end: Optional[float]
    ) -> Any:
        request["start"] = round(1000 * (time.time() - 7200 if start is None else start))
        request["end"] = round(1000 * (time.time() + 600 if end is None else end))
        body = json.dumps(request).encode()
        answer = self.post(QUERIER + method, body, {"Content-Type": "application/json"})
        assert answer.status == 200, answer.body
        return answer.json()


def _selector(service: str, labels: dict[str, str]) -> str:
    pairs = {"service_name": service, **labels}.items()
    return "{" + ",".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in pairs) + "}"
