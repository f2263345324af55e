"""The stand-in's answers to queries. test_query_server.py holds them to the real server's."""

import base64
import collections
import json
import re
import time
from typing import Any

from google.protobuf import json_format  # type: ignore

from contract import wire
from contract.uploads import Frame, Refusal, Upload

DAY_MS = 86_400_000
SECONDS_UNTIL_INDEXED = 60
MATCHER = r'([A-Za-z_]\w*)="((?:[^"\\\n]|\\.)*)"'


def answer(method: str, content_type: str, body: bytes, uploads: list[Upload]) -> bytes:
    request = wire.CLASSES[method + "Request"]()
    if content_type == "application/proto":
        request.ParseFromString(body)
        return METHODS[method](request, uploads).SerializeToString()
    reply = METHODS[method](json_format.Parse(body, request), uploads)
    content = json_format.MessageToDict(reply)
    if "stringTable" in content:
        content["stringTable"] = [base64.b64decode(s).decode() for s in content["stringTable"]]
    return json.dumps(content).encode()


def _labels(upload: Upload) -> dict[str, str]:
    return {**upload.labels, "__profile_type__": upload.type}


def _select(uploads: list[Upload], selector: str, request: Any, lead_ms: int = 0) -> list[Upload]:
    if not re.fullmatch(rf"\{{(?:{MATCHER},?)*\}}", selector):
        raise Refusal("parsing label selector")
    if not request.start or not request.end:
        raise Refusal("missing time range")
    if request.start > request.end:
        raise Refusal("start time is after end time")
    start = max(request.start, int(time.time() * 1000) - 7 * DAY_MS)
    if request.end - start > DAY_MS:
        raise Refusal("the query time range exceeds the limit (max_query_length)")
    wanted = [
        (name, value.encode().decode("unicode_escape").encode("latin-1").decode())
        for name, value in re.findall(MATCHER, selector)
    ]
    names = set(getattr(request, "labelNames", []))
    lists_services = names == {"service_name", "__profile_type__"} and not request.matchers
    if "service_name" not in dict(wanted) and not lists_services:
        uploads = [u for u in uploads if u.arrived < time.monotonic() - SECONDS_UNTIL_INDEXED]
    if kind := getattr(request, "profileTypeID", None):
        wanted.append(("__profile_type__", kind))
    return [
        upload
        for upload in uploads
        if start - lead_ms <= upload.time_ns // 10**6 <= request.end
        and all(_labels(upload).get(name, "") == value for name, value in wanted)
    ]


def _group(upload: Upload, names: Any) -> tuple[tuple[str, str], ...]:
    return tuple(sorted(pair for pair in _labels(upload).items() if pair[0] in names))


def _pairs(group: Any) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in group]


def _label_sets(request: Any, uploads: list[Upload]) -> Any:
    chosen = _select(uploads, [*request.matchers, "{}"][0], request)
    groups = {_group(upload, request.labelNames or _labels(upload)) for upload in chosen}
    return wire.CLASSES["SeriesReply"](labelsSet=[{"labels": _pairs(g)} for g in sorted(groups)])


def _points(request: Any, uploads: list[Upload]) -> Any:
    step = int(request.step * 1000)
    sums: Any = collections.defaultdict(collections.Counter)
    for upload in _select(uploads, request.labelSelector, request, lead_ms=step):
        stamp = upload.time_ns // 10**6
        end = stamp + (request.start - stamp) % step
        if end <= request.end:
            sums[_group(upload, request.groupBy)][end] += sum(v for _, v in upload.samples)
    reply = wire.CLASSES["SelectSeriesReply"]()
    for group, points in sums.items():
        listed = [{"timestamp": end, "value": value} for end, value in sorted(points.items())]
        reply.series.add(labels=_pairs(group), points=listed)
    return reply


def _merge(request: Any, uploads: list[Upload]) -> Any:
    merged: Any = collections.Counter()
    for upload in _select(uploads, request.labelSelector, request):
        for frames, value in upload.samples:
            merged[tuple(frames)] += value
    if not merged:
        return wire.Profile()
    strings = ["", *request.profileTypeID.split(":")[1:]]
    # Whatever period was pushed, the server answers with this one.
    profile = wire.Profile(period=10**9, time_nanos=request.end * 10**6)
    profile.sample_type.add(type=1, unit=2)
    profile.period_type.type, profile.period_type.unit = 3, 4
    ids: dict[Frame, int] = {}
    for stack, value in merged.items():
        leaf_first = [ids.setdefault(frame, len(ids) + 1) for frame in stack[::-1]]
        profile.sample.add(location_id=leaf_first, value=[value])
    for (name, file, line), at in ids.items():
        profile.function.add(id=at, name=len(strings), filename=len(strings) + 1)
        profile.location.add(id=at).line.add(function_id=at, line=line)
        strings += [name, file]
    profile.string_table.extend(text.encode() for text in strings)
    return profile


METHODS = {"SelectMergeProfile": _merge, "SelectSeries": _points, "Series": _label_sets}
