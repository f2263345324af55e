"""Pushes a fleet's windows steadily, and meanwhile holds the server's totals to history's.

From the tests folder: /usr/bin/python3 -m bench.fleet URL

The server should be new, since the queries name no service.
"""

import argparse
import collections
import pathlib
import random
import statistics
import tempfile
import time

from contract.client import Pyroscope
from contract.gateway import Gateway
from contract.pusher import PERIOD, Pusher, profile
from program import Wick

LENGTHS = {"1m": 60, "15m": 900, "24h": 86_400, "25h": 90_000, "6d": 518_400}


def window(services, chooser):
    return [
        profile(f"service-{n}", {("app", f"f{n % 50}"): chooser.randint(1, 285) * PERIOD})
        for n in range(services)
    ]


def check(cli, url, end, seconds_by_query):
    """Every range ends at `end`. Returns how many totals were compared."""
    totals = []
    for name, length in LENGTHS.items():
        for command in "services", "get":
            flags = ["--from", end - length, "--to", end]
            began = time.monotonic()
            theirs = cli.data(*flags, "--server", url, command=command)["metadata"]["total"]
            seconds_by_query[command, name].append(time.monotonic() - began)
            assert theirs == cli.data(*flags, command=command)["metadata"]["total"], (command, name)
            totals.append(theirs)
    assert totals == sorted(totals)
    return len(totals)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--services", type=int, default=600)
    parser.add_argument("--seconds", type=int, default=120, help="for how long to push and check")
    parser.add_argument("--lead", type=int, default=0, help="seconds of pushes before any query")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cli, chooser = Wick(pathlib.Path(folder)), random.Random(1)
        pusher = Pusher({"state_dir": str(cli.state), "url": options.url})
        seconds_by_query, compared = collections.defaultdict(list), 0
        first = start = time.time() - 15
        while start < first + options.lead + options.seconds:
            time.sleep(max(0, start + 15 - time.time()))
            while start + 15 <= time.time():
                pusher.submit(*window(options.services, chooser), start=start)
                start += 15
            pusher.drain()
            if start > first + options.lead:
                compared += check(cli, options.url, int(start) - 1, seconds_by_query)
        pusher.kill()
        print(f"{compared} totals were equal, and none was less than that of a shorter range")
        for (command, name), seconds in seconds_by_query.items():
            print(f"{command} over {name}: {statistics.median(seconds):.2f} s")
        with Gateway(Pyroscope(options.url)) as gateway:
            cli.data("--server", gateway.url, command="services")
            print(f"services over the last 15m: {len(gateway.requests)} requests")


if __name__ == "__main__":
    main()
