"""Pushes many windows in one request, as other producers do, since each request takes a while."""

import time
from typing import Any

from contract import wire
from contract.client import CPU, PUSH, Pyroscope
from contract.pusher import PERIOD


def minutes_ago(minutes: int) -> int:
    return (int(time.time()) // 60 - minutes) * 60


class Windows:
    def __init__(self, service: str):
        self.service = service
        self.request = wire.PushRequest()

    def add(
        self,
        start: float,
        counts: dict[str, int],
        kind: str = CPU,
        each: int = PERIOD,
        **labels: str
    ) -> Any:
        """`counts` has samples by folded stack, and `each` is the value of one."""
        name, *types = kind.split(":")
        profile = wire.Profile(time_nanos=round(start * 1000) * 10**6, period=PERIOD)
        profile.sample_type.add(type=1, unit=2)
        profile.period_type.type, profile.period_type.unit = 3, 4
        ids: dict[str, int] = {}
        for stack, count in counts.items():
            frames = [ids.setdefault(frame, len(ids) + 1) for frame in stack.split(";")[::-1]]
            profile.sample.add(location_id=frames, value=[count * each])
        for at in ids.values():
            profile.function.add(id=at, name=len(types) + at)
            profile.location.add(id=at).line.add(function_id=at)
        profile.string_table.extend(text.encode() for text in ["", *types, *ids])
        series = self.request.series.add()
        pairs = {"__name__": name, "__delta__": "false", "service_name": self.service, **labels}
        for key, value in pairs.items():
            series.labels.add(name=key, value=value)
        series.samples.add(raw_profile=profile.SerializeToString())
        return self

    def push(self, server: Pyroscope) -> None:
        body = self.request.SerializeToString()
        answer = server.post(PUSH, body, {"Content-Type": "application/proto"})
        assert answer.status == 200, answer.body
