"""Puts a recorded case to `wick`, and holds the answers to the case's truth."""

import json
import os
import re
import subprocess
from typing import NamedTuple

from cli.test_cli_get import on_terminal
from program import Wick

REGRESSED = 6  # the exit status of `wick check`
LONGEST_RETENTION = "--retention=87600h"
# The first row of the first table.
TABLE_ROW = re.compile(r"FRAME\n *[\d.]+% +\S+ +((?P<file>\S+):(?P<line>\d+) +)?(?P<name>.*)")


class Judgement(NamedTuple):
    recorded: dict
    outcome: str
    first: str  # the name of the first finding
    first_is_culprit: bool
    check_failed: bool
    deploy_found: bool
    busiest: list[tuple[str, str | None, str | None]]  # by the timers, the terminal and JSON

    @property
    def is_regression(self):
        return bool(self.recorded["culprits"])

    @property
    def grade(self):
        if not self.is_regression:
            return "FALSE ALARM" if self.outcome == "regressed" or self.check_failed else "quiet"
        grades = {"regressed": "hit", "undecided": "undecided"} if self.first_is_culprit else {}
        return grades.get(self.outcome, "MISS")

    @property
    def slowdown(self):
        """What a regression adds to a request's CPU time, as a fraction, by the service's timers.

        A shared machine's speed can change by more than that between two runs, so the functions
        that did not change set the scale.
        """
        base, new = (self.recorded[side]["timed"] for side in ("base", "new"))
        before, after = base["ms_per_request"], new["ms_per_request"]
        same = (before.keys() & after.keys()) - set(self.recorded["culprits"])
        scale = sum(before[name] for name in same) / sum(after[name] for name in same)
        return (scale * sum(after.values()) - sum(before.values())) / base["cpu_ms_per_request"]

    @property
    def deploy_is_right(self):
        return self.deploy_found == self.recorded["code_changed"]


def function_of(row, functions):
    """The own function that a row names. A handler with no name is told by its line."""
    bare, _, place = row["name"].partition(" (")
    file = row.get("file") or ""
    for name, (path, first, last) in functions.items():
        if name == re.split(r"\.|::", bare)[-1]:
            shown = (file or place).rstrip(")").partition(":")[0]
            if shown.endswith(path) or path.endswith(shown):
                return name
        elif (
            name.startswith("/")
            and bare == "(anonymous)"
            and os.path.basename(file) == os.path.basename(path)
        ):
            if first <= int(row.get("line") or 0) <= last:
                return name
    return None


def first_on_terminal(text, functions):
    row = TABLE_ROW.search(re.sub(r"\x1b\[[\d;]*m", "", text))
    return row and function_of(row.groupdict(), functions)


def busiest(cli, service, side):
    arguments = [service, LONGEST_RETENTION, f"--from={side['from']}", f"--to={side['to']}"]
    times = side["timed"]["ms_per_request"]
    callers = cli.data(*arguments).get("callers")
    return (
        max(times, key=times.get),
        first_on_terminal(on_terminal(cli, 120, *arguments), side["functions"]),
        function_of(callers[0], side["functions"]) if callers else None,
    )


def judge(home, wick):
    recorded = json.loads((home / "case.json").read_text())
    service, base, new = (recorded[key] for key in ("service", "base", "new"))
    cli = Wick(home)
    cli.binary = wick

    def status(command, *arguments, expected):
        words = [wick, command, service, LONGEST_RETENTION, *arguments]
        done = subprocess.run(words, env=cli.env, capture_output=True, text=True)
        assert done.returncode in expected, done
        return done.returncode

    sides = [f"--base={base['from']}..{base['to']}", f"--new={new['from']}..{new['to']}"]
    verdict = cli.data(service, LONGEST_RETENTION, *sides, command="diff").get("verdict", {})
    first = (verdict.get("findings") or [{"name": "-"}])[0]
    whole = [f"--from={base['from']}", f"--to={new['to']}"]
    return Judgement(
        recorded,
        outcome=verdict.get("outcome", "no verdict"),
        first=first["name"],
        first_is_culprit=function_of(first, new["functions"]) in recorded["culprits"],
        check_failed=status("check", *sides, expected=(0, REGRESSED)) == REGRESSED,
        deploy_found=status("diff", "--last-deploy", *whole, expected=(0, 3)) == 0,
        busiest=[busiest(cli, service, side) for side in (base, new) if "timed" in side],
    )
