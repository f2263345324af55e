"""Runs the agent beside PHP, Ruby, Perl, .NET and Erlang, which all reload code without end.

Prints the agent's memory as it goes, then checks every name that it kept. From the tests folder,
as root: /usr/bin/python3 -m bench.language_churn
"""

import argparse
import contextlib

from bench.soak import soak
from e2e.language_checks import check_churn
from e2e.languages import cart_command
from e2e.rig import running

BUILDS = ["php-8.4", "ruby-3.3-debian", "perl-5.40", "dotnet-sdk-10", "erlang-29"]


def churning(build, seconds):
    if not build.startswith("php"):
        return running(*cart_command(build), "churn", seconds + 60.0)
    # PHP frees some of what eval() compiles only when its request ends.
    return running("sh", "-c", 'while "$@"; do :; done', "sh", *cart_command(build), "churn", 2.0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--builds", nargs="+", default=BUILDS)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--rate", type=int, default=199)
    options = parser.parse_args()

    with contextlib.ExitStack() as stack:
        programs = [stack.enter_context(churning(each, options.seconds)) for each in options.builds]
        profile = soak([each.pid for each in programs], options.seconds, options.rate)
        assert all(each.poll() is None for each in programs), "a program has ended early"
    for process in sorted({stack[0] for stack in profile.stacks}):
        own = profile.of(process)
        print(f"{process}: {own.total} samples, {own.whole_share():.2%} whole")
    check_churn(profile)
    print("No function has another's name.")


if __name__ == "__main__":
    main()
