"""Deploys seeded changes to real services, and counts how often Wick's answers are right.

From the tests folder: /usr/bin/python3 -m bench.deploys FOLDER [--record]

`--record` needs root, and keeps each case's history in FOLDER. Without it, the cases in FOLDER are
only judged. A set is a module with a list of changes.Case, and is named in SETS.
"""

import argparse
import collections
import pathlib

from bench.deploys import first, second, third
from bench.deploys.judge import judge
from bench.deploys.record import record
from program import BUILD

SETS = {"first": first.CASES, "second": second.CASES, "third": third.CASES}
LEAST_SLOWDOWN = 0.1


def line(name, judged):
    base, new = judged.recorded["base"], judged.recorded["new"]
    cost = new["cpu_ms_per_request"] / base["cpu_ms_per_request"]
    cells = [
        f"{name:44} {judged.grade:11}",
        f"CPU/request {cost - 1:+5.0%}, rate {new['rate'] / base['rate'] - 1:+4.0%}",
        f"{judged.outcome}: {judged.first}",
        f"check {'fails' if judged.check_failed else 'passes'}",
    ]
    if judged.is_regression:
        mark = ", a BAD CASE" if judged.slowdown < LEAST_SLOWDOWN else ""
        cells.insert(2, f"{judged.slowdown:+.0%} by its timers{mark}")
    if any(side["rate"] < 0.9 * (side["asked_rate"] or 0) for side in (base, new)):
        cells.append("FELL BEHIND its rate: record it again")
    if not judged.deploy_is_right:
        cells.append(f"deploy {'INVENTED' if judged.deploy_found else 'MISSED'}")
    for timed, terminal, in_json in judged.busiest:
        if not timed == terminal == in_json:
            cells.append(f"BUSIEST is {timed}, terminal {terminal}, JSON {in_json}")
    return " | ".join(cells)


def totals(judgements):
    grades = collections.Counter(each.grade for each in judgements)
    regressions = [each for each in judgements if each.is_regression]
    sides = [side for each in judgements for side in each.busiest]
    deploys = sum(each.deploy_is_right for each in judgements)
    return [
        f"Regressions: {grades['hit']} of {len(regressions)} hit, {grades['undecided']} more named"
        f" but undecided, and check fails {sum(each.check_failed for each in regressions)}",
        f"False alarms: {grades['FALSE ALARM']} of {len(judgements) - len(regressions)}",
        f"Last deploy: {deploys} of {len(judgements)} right",
        f"Busiest own function: of {len(sides)} timed sides,"
        f" {sum(timed == terminal for timed, terminal, _ in sides)} agree on the terminal"
        f" and {sum(timed == in_json for timed, _, in_json in sides)} in JSON",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("--record", action="store_true", help="replace the recordings first")
    parser.add_argument("--set", choices=SETS)
    parser.add_argument("--only", nargs="+", default=[""], metavar="NAME", help="or its start")
    parser.add_argument("--wick", type=pathlib.Path, default=BUILD / "wick")
    options = parser.parse_args()
    folder, wick = options.folder.resolve(), options.wick.resolve()
    for name in [options.set] if options.set else SETS:
        print(f"The {name} set")
        judgements = []
        for case in SETS[name]:
            if not case.name.startswith(tuple(options.only)):
                continue
            if options.record:
                record(folder, case, wick)
            if (folder / case.name / "case.json").exists():
                judgements.append(judge(folder / case.name, wick))
                print(line(case.name, judgements[-1]), flush=True)
            else:
                print(f"{case.name:44} NOT RECORDED")
        print(*totals(judgements), "", sep="\n")


if __name__ == "__main__":
    main()
