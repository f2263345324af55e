"""Prints the thread's CPU time in a function whenever it enters or leaves one."""

import os
import time

current, since = None, 0


def switch_to(name):
    global current, since
    if current:
        os.write(1, f"{time.thread_time_ns() - since} {current}\n".encode())
    outer, current, since = current, name, time.thread_time_ns()
    return outer


def timed(name):
    def decorate(function):
        def call(*arguments, **options):
            outer = switch_to(name)
            try:
                return function(*arguments, **options)
            finally:
                switch_to(outer)

        return call

    return decorate
