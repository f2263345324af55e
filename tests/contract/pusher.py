"""Runs Wick's own delivery code, through the push_profiles tool."""

import json
import os
import pathlib
import subprocess
import tempfile
import time
from typing import Any, Callable, Iterable, Optional, Sequence

ROOT = pathlib.Path(__file__).resolve().parents[2]
TOOL = ROOT / os.environ.get("WICK_BUILD_DIR", "build") / "tests/bin/push_profiles"
PERIOD = 10**9 // 19
ONE_STACK = {("app", "main", "work"): PERIOD}


def profile(service: str, stacks: Any = ONE_STACK, period: int = PERIOD, **labels: str) -> Any:
    labels["service_name"] = service
    return {"labels": labels, "period": period, "stacks": list(stacks.items())}


def typed(kind: str, service: str, stacks: Any, **labels: str) -> Any:
    """A profile of another type than CPU."""
    return {**profile(service, stacks, 0, **labels), "type": kind}


def numbered(service: str, number: int, **labels: str) -> Any:
    return profile(service, {("app", f"window{number}"): PERIOD}, **labels)


def each_once(numbers: Iterable[int], series: int = 1) -> dict[tuple[str, ...], int]:
    return {("app", f"window{number}"): series * PERIOD for number in numbers}


def eventually(condition: Callable[[], Any]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


class Pusher:
    def __init__(self, options: dict[str, Any], wrapper: Sequence[str] = ()):
        self.options = options
        self._log = tempfile.NamedTemporaryFile()
        self.process = subprocess.Popen(
            [*wrapper, str(TOOL), json.dumps(options)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")},
        )

    @property
    def log(self) -> str:
        return pathlib.Path(self._log.name).read_text()

    def stats(self, **command: Any) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(json.dumps(command).encode() + b"\n")
        self.process.stdin.flush()
        line = self.process.stdout.readline()
        assert line, self.log
        return json.loads(line)

    def submit(
        self, *profiles: Any, start: Optional[float] = None, seconds: float = 15, **more: Any
    ) -> dict[str, Any]:
        start_ns = time.time_ns() if start is None else round(start * 1000) * 10**6
        window = {"start": start_ns, "duration": round(seconds * 10**9), **more}
        return self.stats(submit={**window, "profiles": profiles})

    def reload(self, **changes: Any) -> None:
        self.options = {**self.options, **changes}
        self.stats(reload=self.options)

    def drain(self) -> dict[str, Any]:
        eventually(lambda: self.stats()["pending"] == 0)
        return self.stats()

    def await_failures(self, count: int = 1) -> dict[str, Any]:
        eventually(lambda: (now := self.stats())["failed"] >= count and now["outage"])
        return self.stats()

    def kill(self) -> None:
        if self.process.returncode is None:
            self.process.kill()
            self.process.communicate()
