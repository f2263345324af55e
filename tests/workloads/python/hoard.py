"""One function leaks and one only churns. Prints by how many bytes RSS grew."""

import os
import sys
import time

SESSIONS = []


def remember(number):
    SESSIONS.append({"id": number, "token": f"{number:0200}"})


def render(number):
    return len(bytes(5000 + number % 7))


def resident():
    with open("/proc/self/statm") as sizes:
        return int(sizes.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def main(rounds):
    before = resident()
    for number in range(rounds):
        remember(number)
        render(number)
        if number % 1000 == 0:
            time.sleep(0.002)
    print(resident() - before, flush=True)


main(int(sys.argv[1]))
