"""Known call chains: cart.py MODE [SECONDS [wall]]. Tests find lines by their closing comments."""

import functools
import os
import sys
import time

# CPU time gives as many samples on a busy machine as on an idle one.
clock = time.monotonic if "wall" in sys.argv else time.process_time
END = clock() + float(sys.argv[2] if len(sys.argv) > 2 else 300)


def repeat(work, *arguments):
    while clock() < END:
        work(*arguments)


class Cart:
    def total(self, count):
        value = 0
        for item in range(count):  # at loop
            value += item * item % 7  # at sum
        return value

    @property
    def tax(self):
        return self.total(20000)


def heavy(cart, count):
    for _ in range(7):
        cart.total(count)  # at heavy


def light(cart, count=10000):
    for _ in range(3):
        cart.total(count)  # at light


def checkout(cart):
    # Rounds of uneven length do not fall in step with the sampler.
    count = 9000 + hash(clock()) % 1999
    heavy(cart, count)  # at first
    # These lines make a step that is too long for the short forms of a line table,
    # which hold at most
    # two.
    light(cart, count)  # at second


def split():
    repeat(checkout, Cart())  # at split


def logged(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return function(*arguments)

    return wrapper


class Größe:
    def __init__(self):
        self.合计()

    @classmethod
    @logged
    def 合计(cls):
        sorted(range(3), key=𠮷)


def 𠮷(_):
    return Cart().tax


def names():
    repeat(Größe)


def prices():
    while True:
        yield Cart().total(20000)


def receipt():
    yield from prices()


def generators():
    repeat(next, receipt())


async def price():
    Cart().total(50000)


async def handle(pause):
    while clock() < END:
        await price()
        await pause(0)


def tasks():
    import asyncio

    async def serve():
        await asyncio.gather(handle(asyncio.sleep), handle(asyncio.sleep))

    asyncio.run(serve())


def take_turns(work, pause):
    while clock() < END:
        work(Cart(), 5000)
        pause(0)


def greenlets():
    import gevent

    gevent.joinall([gevent.spawn(take_turns, work, gevent.sleep) for work in (heavy, light)])


def digest():
    import hashlib

    repeat(hashlib.pbkdf2_hmac, "sha256", b"password", b"salt", 100000)


def threads():
    """Two busy threads, one without the GIL, behind hundreds that wait."""
    import threading

    busy = [threading.Thread(target=each) for each in (split, digest)]
    never = threading.Event()
    idle = [threading.Thread(target=never.wait, daemon=True) for _ in range(300)]
    for each in busy + idle:
        each.start()
    busy[0].join()


def child():
    repeat(light, Cart())
    os._exit(0)


def workers():
    for _ in range(2):
        if os.fork() == 0:
            child()
    os.wait()
    os.wait()


def descend(depth):
    return descend(depth - 1) if depth else split()


def deep():
    sys.setrecursionlimit(10000)
    descend(3000)


def nested():
    """Runs split() in a subinterpreter."""
    module = __import__("_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")
    script = f"import runpy, sys; sys.argv = {sys.argv}; runpy.run_path({__file__!r})['split']()"
    module.run_string(module.create(), script)


def churn():
    """Each function is freed before the next is made, so they share addresses."""

    def even(function):
        function()

    def odd(function):
        function()

    while clock() < END:
        for caller in (even, odd):
            name = caller.__name__[0] + "_made"
            scope = {}
            source = f"def {name}():\n for _ in range(200000): pass"
            exec(compile(source, f"<{name}>", "exec"), scope)
            caller(scope.pop(name))


if __name__ == "__main__":
    globals()[sys.argv[1]]()  # at main
