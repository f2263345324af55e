"""Writes pprof files of CPU time, whose frames may have paths and lines."""

from typing import NamedTuple

from contract import wire

PERIOD = 10_000_000


class Frame(NamedTuple):
    name: str
    file: str = ""
    line: int = 0
    start_line: int = 0


def script(function, path, line=1, start_line=0):
    """A function of Python or JavaScript, as Wick names it."""
    return Frame(f"{function} ({path.rpartition('/')[2]})", path, line, start_line)


def write(cli, name, counts, seconds=60):
    """A stack is a text of names between semicolons, or a tuple of names and frames."""
    strings = {text: at for at, text in enumerate(["", "cpu", "nanoseconds"])}
    profile = wire.Profile(period=PERIOD, time_nanos=10**18, duration_nanos=seconds * 10**9)
    profile.sample_type.add(type=1, unit=2)
    profile.period_type.type, profile.period_type.unit = 1, 2
    ids = {}
    for stack, count in counts.items():
        frames = stack.split(";") if isinstance(stack, str) else stack
        frames = [Frame(each) if isinstance(each, str) else each for each in frames]
        leaf_first = [ids.setdefault(frame, len(ids) + 1) for frame in reversed(frames)]
        profile.sample.add(location_id=leaf_first, value=[round(count) * PERIOD])
    for frame, at in ids.items():
        function, file = (strings.setdefault(text, len(strings)) for text in frame[:2])
        profile.function.add(id=at, name=function, filename=file, start_line=frame.start_line)
        profile.location.add(id=at).line.add(function_id=at, line=frame.line)
    profile.string_table.extend(text.encode() for text in strings)
    path = cli.directory / name
    path.write_bytes(profile.SerializeToString())
    return path
