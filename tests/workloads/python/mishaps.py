"""Works for a moment, and then ends as its argument says: fault, reported or hoard."""

import ctypes
import faulthandler
import sys
import time


def warm_up():
    while time.process_time() < 0.6:
        pass


def read_header():
    ctypes.string_at(0)


def keep_receipts():
    receipts = []
    while True:
        receipts.append(b"r" * 100_000)


warm_up()
if sys.argv[1] == "reported":
    faulthandler.enable()
if sys.argv[1] == "hoard":
    keep_receipts()
read_header()
