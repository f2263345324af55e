"""Computes, gains memory and sleeps by turns. No sleep is long enough to be walked from outside."""

import mmap
import time


def compute():
    return sum(item * item for item in range(50_000))


def grow():
    with mmap.mmap(-1, 1 << 19, mmap.MAP_PRIVATE) as pages:
        pages.write(bytes(len(pages)))


def rest():
    time.sleep(0.005)


while True:
    compute()
    grow()
    for _ in range(4):
        rest()
