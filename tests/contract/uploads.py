"""Decodes and checks what the stand-in receives. test_server.py holds it to the real server."""

import dataclasses
import datetime
import gzip
import re
import time
import urllib.parse
from typing import Any

from google.protobuf.message import DecodeError  # type: ignore

from contract import wire
from contract.client import CPU

Frame = tuple[str, str, int]


class Refusal(Exception):
    def __init__(self, message: str, status: int = 400, code: str = "invalid_argument"):
        self.message, self.status, self.code = message, status, code


@dataclasses.dataclass
class Upload:
    labels: dict[str, str]
    type: str
    time_ns: int
    size: int  # as uncompressed pprof, with the labels
    samples: list[tuple[list[Frame], int]]
    duration_ns: int = 0
    process_id: str = ""  # the build id of the mapping "[process]", which its roots are then in
    by_span: dict[str, list[tuple[list[Frame], int]]] = dataclasses.field(default_factory=dict)
    arrived: float = dataclasses.field(default_factory=time.monotonic)


def decode_push(body: bytes) -> list[tuple[dict[str, str], bytes]]:
    """The labels and bytes of each profile, which the server takes or refuses by itself."""
    profiles = []
    for series in wire.PushRequest.FromString(body).series:
        labels = {pair.name: pair.value for pair in series.labels}
        if len(labels) < len(series.labels):
            raise Refusal("duplicate label name")
        profiles += [(labels, raw.raw_profile) for raw in series.samples]
    if not profiles:
        raise Refusal("no profiles received")
    return profiles


def decode_pprof(labels: dict[str, str], raw: bytes, keeps_spans: bool = True) -> list[Upload]:
    """One for each sample type and set of sample labels. The first bears the size."""
    raw = gzip.decompress(raw) if raw.startswith(b"\x1f\x8b") else raw
    if len(raw) > 4 << 20:
        raise Refusal("uncompressed profile payload size exceeds limit of 4.2 MB")
    try:
        profile = wire.Profile.FromString(raw)
        strings = [text[-65535:].decode() for text in profile.string_table]
    except DecodeError as error:
        raise Refusal(str(error), 500, "unknown")
    except UnicodeDecodeError:
        raise Refusal("invalid utf8 string hex")
    if "__name__" not in labels:
        raise Refusal("invalid metric name")
    if strings[:1] != [""] or not profile.sample_type:
        raise Refusal("the stand-in needs an empty first string and a sample type")
    if any("-" in strings[each.type] for each in profile.sample_type):
        raise Refusal("sample type contains -")
    if any(len(each.value) != len(profile.sample_type) for each in profile.sample):
        raise Refusal("sample value length mismatch")

    def named(kind: Any) -> str:
        return f"{strings[kind.type]}:{strings[kind.unit]}"

    mappings = {0} | {mapping.id for mapping in profile.mapping}
    build_ids = {strings[each.filename]: strings[each.build_id] for each in profile.mapping}
    functions = {f.id: (strings[f.name], strings[f.filename]) for f in profile.function if f.id}
    try:
        locations = {
            each.id: [(*functions[line.function_id], line.line) for line in each.line]
            for each in profile.location
            if each.id and each.line and each.mapping_id in mappings
        }
        samples = [
            ([f for at in each.location_id for f in locations[at]][::-1], each.value)
            for each in profile.sample
        ]
    except (KeyError, IndexError):
        raise Refusal("a dangling id, for which a real server drops the sample")
    uploads: dict[Any, Upload] = {}
    size = len(raw) + len("".join([*labels, *labels.values()]).encode())
    for at, kind in enumerate(profile.sample_type):
        for (frames, values), sample in zip(samples, profile.sample):
            own = {strings[each.key]: strings[each.str] for each in sample.label if each.str}
            span = own.pop("span_id", "") if keeps_spans else ""
            if (key := (at, frozenset(own.items()))) not in uploads:
                uploads[key] = Upload(
                    {**own, **labels},
                    f"{labels['__name__']}:{named(kind)}:{named(profile.period_type)}",
                    profile.time_nanos or time.time_ns(),
                    0 if uploads else size,
                    [],
                    profile.duration_nanos,
                    build_ids.get("[process]", ""),
                )
            uploads[key].samples.append((frames, values[at]))
            if span:
                uploads[key].by_span.setdefault(span, []).append((frames, values[at]))
    return list(uploads.values())


def samples_in(raw: bytes) -> list[tuple[list[Frame], int]]:
    """Of a profile's first type, whatever their labels."""
    uploads = decode_pprof({"__name__": "cpu"}, raw)
    return [sample for each in uploads if each.type == uploads[0].type for sample in each.samples]


def _parse_name(name: str) -> dict[str, str]:
    app, _, rest = name.partition("{")
    if not re.fullmatch(r"[A-Za-z0-9_./-]+", app):
        raise Refusal("name: invalid service name")
    labels = {}
    while pair := re.match(r"([^=}]*)=([^,}]*)[,}]", rest):
        if not re.fullmatch(r"[A-Za-z0-9_.]+", pair[1].strip()):
            raise Refusal("name: invalid label name")
        labels[pair[1].strip()] = pair[2].strip()
        rest = rest[pair.end() :]  # noqa: E203
    if "." in app:
        app, _, suffix = app.rpartition(".")
        if suffix != "cpu":
            raise Refusal(f"unknown profile type: {suffix}")
    labels.setdefault("app_name" if "service_name" in labels else "service_name", app)
    return {key: value for key, value in labels.items() if not key.startswith("__")}


def decode_folded(query: str, body: bytes) -> list[Upload]:
    given = dict(urllib.parse.parse_qsl(query))
    labels = _parse_name(given.get("name", ""))
    if "profile_id" in labels:
        return []
    labels.update(__name__="process_cpu", __delta__="false")
    labels["pyroscope_spy"] = given.get("spyName", "unknown")
    start = given.get("from", str(time.time_ns()))
    time_ns = int(start) * {13: 10**6, 16: 10**3, 19: 1}.get(len(start), 10**9)
    period = 10**9 // int(given.get("sampleRate", 100))
    samples = []
    for line in body.split(b"\n"):
        if len(line) >= 65536:
            break
        stack, space, count = line.rpartition(b" ")
        if not space:
            continue
        if not count.isdigit():
            raise Refusal("invalid syntax", 422, "unknown")
        try:
            frames = [(name, "", 0) for name in stack.decode().split(";")]
        except UnicodeDecodeError:
            raise Refusal("string field contains invalid UTF-8")
        samples.append((frames, int(count) * period))
    names = {name for frames, _ in samples for name, _, _ in frames}
    size = sum(len(name) + 20 for name in names) + sum(2 * len(f) + 10 for f, _ in samples)
    return [Upload(labels, CPU, time_ns, size, samples)]


def check_time(upload: Upload, oldest_seconds: float) -> None:
    def spelt(seconds: float) -> str:
        return f"{datetime.datetime.utcfromtimestamp(seconds):%F %T.%f}"[:-3] + " +0000 UTC"

    stamp, start, end = upload.time_ns / 1e9, time.time() - oldest_seconds, time.time() + 600
    if not start < stamp < end:
        raise Refusal(
            f"profile is outside of ingestion window (profile timestamp: {spelt(stamp)}, "
            f"the ingestion window starts at {spelt(start)} and ends at {spelt(end)})"
        )


def check_limits(upload: Upload) -> None:
    """Applies the default limits, the silent ones included."""
    if len(upload.samples) > 16000:
        raise Refusal("the profile exceeds the samples count limit")
    if len(upload.labels) > 30:
        raise Refusal(f"profile series has {len(upload.labels)} label names; limit 30")
    if any(len(name.encode()) > 1024 for name in upload.labels):
        raise Refusal("label name too long")
    if any(len(value.encode()) > 2048 for value in upload.labels.values()):
        raise Refusal("label value too long")
    upload.labels = {name: value for name, value in upload.labels.items() if value}
    upload.samples = [(frames[:1000], value) for frames, value in upload.samples if value > 0]
