"""The stand-in's answers to queries. test_query_server.py holds them to the real server's."""

import base64
import collections
import copy
import dataclasses
import json
import re
import time
from typing import Any, Optional

from google.protobuf import json_format  # type: ignore

from contract import wire
from contract.uploads import Frame, Refusal, Upload

DAY_MS = 86_400_000
SECONDS_UNTIL_INDEXED = 60
MATCHER = r'([A-Za-z_]\w*)="((?:[^"\\\n]|\\.)*)"'
STORAGES = "v1", "v2", "v1-v2-dual"


@dataclasses.dataclass
class Reader:
    """The read path, with the settings that an operator may change."""

    storage: str = "v2"
    lookback_ms: int = 7 * DAY_MS
    longest_ms: int = DAY_MS
    v2_since_ms: Optional[int] = None  # on dual storage; by default the oldest profile's time

    def configuration(self) -> bytes:
        limits = {"max_query_lookback": f"{self.lookback_ms // 1000}s", "reject_older_than": "1h"}
        lines = [f"    {name}: {value}" for name, value in limits.items()]
        lines = ["target: all", "limits:", *lines, f"architecture_storage: {self.storage}", ""]
        return "\n".join(lines).encode()

    def answer(self, method: str, content_type: str, body: bytes, uploads: list[Upload]) -> bytes:
        request = wire.CLASSES[method + "Request"]()
        if content_type == "application/proto":
            request.ParseFromString(body)
            return METHODS[method](request, self._select(request, uploads)).SerializeToString()
        json_format.Parse(body, request)
        content = json_format.MessageToDict(
            METHODS[method](request, self._select(request, uploads))
        )
        if "stringTable" in content:
            content["stringTable"] = [base64.b64decode(s).decode() for s in content["stringTable"]]
        return json.dumps(content).encode()

    def _select(self, request: Any, uploads: list[Upload]) -> "Chosen":
        """Dual storage sends each side of its split a request of its own."""
        if not request.start or not request.end:
            raise Refusal("missing time range")
        if request.start > request.end:
            raise Refusal("start time is after end time")
        if self.storage != "v1-v2-dual":
            return self._select_on(self.storage, request, uploads)
        split = self.v2_since_ms or min(map(_stamp, uploads), default=2**62)
        if request.start == split:
            raise Refusal("query start time is after end time")
        before, after = copy.copy(request), copy.copy(request)
        before.end, after.start = min(request.end, split - 1), max(request.start, split)
        return [
            *self._select_on("v1", before, [each for each in uploads if _stamp(each) < split]),
            *self._select_on("v2", after, [each for each in uploads if _stamp(each) >= split]),
        ]

    def _select_on(self, engine: str, request: Any, uploads: list[Upload]) -> "Chosen":
        wanted = _matchers(request)
        start = max(request.start, int(time.time() * 1000) - self.lookback_ms)
        if request.end - start > self.longest_ms:
            raise Refusal("the query time range exceeds the limit (max_query_length)")
        is_listing = hasattr(request, "labelNames")
        if start > request.end or (engine == "v1" and start == request.end and not is_listing):
            return []
        names = set(getattr(request, "labelNames", []))
        lists_services = names == {"service_name", "__profile_type__"} and not request.matchers
        if engine == "v2" and "service_name" not in wanted and not lists_services:
            uploads = [u for u in uploads if u.arrived < time.monotonic() - SECONDS_UNTIL_INDEXED]
        step = int(getattr(request, "step", 0) * 1000)
        # v1 may miss a block that ends before the start as sent. The stand-in always does.
        first = start if engine == "v1" else start - step
        chosen = []
        for upload in uploads:
            stamp = _stamp(upload)
            point = stamp + (start - stamp) % step if step else stamp
            matches = all(_labels(upload).get(name, "") == value for name, value in wanted.items())
            # v2 compares nanoseconds, and so loses what lies inside the last millisecond.
            matches = matches and (engine == "v1" or upload.time_ns <= request.end * 10**6)
            if matches and first <= stamp and point <= request.end:
                chosen.append((upload, point))
        return chosen


# Each upload with the time of the point that it counts in.
Chosen = list[tuple[Upload, int]]


def _stamp(upload: Upload) -> int:
    return upload.time_ns // 10**6


def _labels(upload: Upload) -> dict[str, str]:
    return {**upload.labels, "__profile_type__": upload.type}


def _matchers(request: Any) -> dict[str, str]:
    selector = (
        [*request.matchers, "{}"][0] if hasattr(request, "matchers") else request.labelSelector
    )
    if not re.fullmatch(rf"\{{(?:{MATCHER},?)*\}}", selector):
        raise Refusal("parsing label selector")
    wanted = {
        name: value.encode().decode("unicode_escape").encode("latin-1").decode()
        for name, value in re.findall(MATCHER, selector)
    }
    if kind := getattr(request, "profileTypeID", None):
        wanted["__profile_type__"] = kind
    return wanted


def _group(upload: Upload, names: Any) -> tuple[tuple[str, str], ...]:
    return tuple(sorted(pair for pair in _labels(upload).items() if pair[0] in names))


def _pairs(group: Any) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in group]


def _label_sets(request: Any, chosen: Chosen) -> Any:
    groups = {_group(upload, request.labelNames or _labels(upload)) for upload, _ in chosen}
    return wire.CLASSES["SeriesReply"](labelsSet=[{"labels": _pairs(g)} for g in sorted(groups)])


def _points(request: Any, chosen: Chosen) -> Any:
    sums: Any = collections.defaultdict(collections.Counter)
    for upload, point in chosen:
        sums[_group(upload, request.groupBy)][point] += sum(value for _, value in upload.samples)
    reply = wire.CLASSES["SelectSeriesReply"]()
    for group, points in sums.items():
        listed = [{"timestamp": end, "value": value} for end, value in sorted(points.items())]
        reply.series.add(labels=_pairs(group), points=listed)
    return reply


def _merge(request: Any, chosen: Chosen) -> Any:
    merged: Any = collections.Counter()
    for upload, _ in chosen:
        for frames, value in upload.samples:
            mappings = [upload.process_id, *[""] * len(frames)]
            merged[tuple(zip(frames, mappings))] += value
    if not merged:
        return wire.Profile()
    strings = ["", *request.profileTypeID.split(":")[1:]]
    # Whatever period was pushed, the server answers with this one.
    profile = wire.Profile(period=10**9, time_nanos=request.end * 10**6)
    profile.sample_type.add(type=1, unit=2)
    profile.period_type.type, profile.period_type.unit = 3, 4
    ids: dict[tuple[Frame, str], int] = {}
    for stack, value in merged.items():
        leaf_first = [ids.setdefault(frame, len(ids) + 1) for frame in stack[::-1]]
        profile.sample.add(location_id=leaf_first, value=[value])
    for ((name, file, line), build_id), at in ids.items():
        profile.function.add(id=at, name=len(strings), filename=len(strings) + 1)
        profile.location.add(id=at).line.add(function_id=at, line=line)
        strings += [name, file]
        if build_id:
            profile.mapping.add(id=at, filename=len(strings), build_id=len(strings) + 1)
            profile.location[-1].mapping_id = at
            strings += ["[process]", build_id]
    profile.string_table.extend(text.encode() for text in strings)
    return profile


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + _varint(number >> 7)


def _tree(request: Any, chosen: Chosen) -> Any:
    """It prunes nothing. A node is a dictionary of its callees, with its self value under None."""
    if not 0 <= request.maxNodes <= 2**20:
        raise Refusal("max flamegraph nodes limit is greater than allowed")
    root: Any = {}
    for upload, _ in chosen:
        for frames, value in upload.samples:
            node = root
            for name, _, _ in frames:
                node = node.setdefault(name, {})
            node[None] = node.get(None, 0) + value
    parts, unwritten = [], [("", root)] if root else []
    while unwritten:
        name, node = unwritten.pop()
        own = node.pop(None, 0)
        parts += [_varint(len(name.encode())), name.encode(), _varint(own), _varint(len(node))]
        unwritten += node.items()
    return wire.CLASSES["TreeReply"](tree=b"".join(parts))


def _span_tree(request: Any, chosen: Chosen) -> Any:
    def narrowed(upload: Upload) -> Upload:
        samples = [each for span in request.spanSelector for each in upload.by_span.get(span, [])]
        return dataclasses.replace(upload, samples=samples)

    return _tree(request, [(narrowed(upload), *rest) for upload, *rest in chosen])


METHODS = {
    "SelectMergeSpanProfile": _span_tree,
    "SelectMergeProfile": _merge,
    "SelectMergeStacktraces": _tree,
    "SelectSeries": _points,
    "Series": _label_sets,
}
