"""Runs the agent beside a JVM that generates and unloads code without end.

Prints the agent's memory as it goes, then checks every name that it kept. From the tests folder,
as root: /usr/bin/python3 -m bench.jvm_churn
"""

import argparse
import sys

from bench.soak import soak
from e2e.jvm_programs import JDKS, churn_verdicts, java, ready


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jdk", default=JDKS[-1])
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--rate", type=int, default=499)
    parser.add_argument("--pause", type=int, default=5, help="milliseconds between classes")
    options = parser.parse_args()

    workload = java(options.jdk, f"-Dpause={options.pause}", "com.shop.Churn")
    with ready(*workload) as jvm:
        profile = soak([jvm.pid], options.seconds, options.rate)
    verdicts, copies = churn_verdicts(profile)
    print(f"{profile.total} samples, {profile.whole_share():.2%} whole, in {len(copies)} classes")
    print(", ".join(f"{verdicts[each]} {each}" for each in ("right", "unnamed", "wrong")))
    sys.exit(verdicts["wrong"] > 0 or verdicts["right"] == 0)


if __name__ == "__main__":
    main()
