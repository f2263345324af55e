"""The shop's data and the requests that its customers make, all from seeds."""

import concurrent.futures
import contextlib
import http.client
import itertools
import json
import random
import time

WORDS = """amber birch canvas cedar copper cotton denim folding garden glass granite heavy indoor
jacket kettle ladder lantern leather linen marble mirror narrow oak outdoor pillow portable quilt
rustic satchel shelf silver slate steel stool table teapot travel velvet walnut wool""".split()


def shop_data(size):
    draw = random.Random(size)
    products = [
        {
            "id": id,
            "name": " ".join(draw.sample(WORDS, 4)).title(),
            "category": draw.choice(WORDS[:12]),
            "cents": draw.randrange(100, 20000),
        }
        for id in range(500 * size)
    ]
    sales = [
        {"product": draw.randrange(len(products)), "day": day, "quantity": draw.randint(1, 9)}
        for day in range(90)
        for _ in range(10 * size)
    ]
    return {"products": products, "sales": sales}


def search(draw, size):
    return "GET", f"/search?q={'+'.join(draw.sample(WORDS, draw.randint(1, 3)))}", None


def checkout(draw, size):
    order = {
        "recipients": [f"{draw.choice(WORDS)}.{n}@mail.example.com" for n in range(4 * size)],
        "items": [
            {"id": draw.randrange(500 * size), "quantity": draw.randint(1, 5)}
            for _ in range(draw.randint(20, 40) * size)
        ],
    }
    return "POST", "/checkout", json.dumps(order).encode()


def report(draw, size):
    return "GET", f"/report?days={draw.randint(14, 45)}", None


def requests(seed, size, mix):
    """Shuffled in rounds, so that seconds hold the mix as closely as minutes of real traffic do."""
    draw = random.Random(seed)
    kinds = [kind for kind, count in zip((search, checkout, report), mix) for _ in range(count)]
    return [kind(draw, size) for _ in range(50) for kind in draw.sample(kinds, len(kinds))]


class Load:
    """Repeats the requests, each connection as fast as it can until pace() sets a rate."""

    def __init__(self, port, requests):
        self.port, self.requests = port, itertools.cycle(requests)
        self.turns = itertools.repeat(0)
        self.answered, self.over = 0, False

    def pace(self, rate):
        self.turns = itertools.count(time.monotonic(), 1 / rate)

    def send(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        with contextlib.closing(connection):
            while not self.over:
                time.sleep(max(0, next(self.turns) - time.monotonic()))
                connection.request(*next(self.requests), {"Content-Type": "application/json"})
                reply = connection.getresponse()
                body = reply.read()
                assert reply.status == 200, body
                self.answered += 1

    @contextlib.contextmanager
    def running(self, connections):
        with concurrent.futures.ThreadPoolExecutor(connections) as pool:
            senders = [pool.submit(self.send) for _ in range(connections)]
            try:
                yield self
            finally:
                self.over = True
        for sender in senders:
            sender.result()
