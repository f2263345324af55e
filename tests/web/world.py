"""Ten minutes of three services, in history and on a stand-in Pyroscope, and servers on both."""

import contextlib
import time

from api import serving
from contract.client import Answer, Pyroscope
from contract.gateway import Gateway
from contract.pusher import PERIOD, Pusher, profile, typed
from contract.stand_in import StandIn
from program import BUILD
from web import oddities

WINDOWS = 40
TAG = '<img src=x onerror="window.broken=1"></script><!--'
CONFIG = """
tier = "Free"
[plan.Free]
retention = "1h"
[plan.Pro]
retention = "72h"
projects = ["docs"]
"""
TOKENS = """
[client.a]
token = "sesame"
projects = ["shop", "docs"]
[client.b]
token = "barley"
projects = ["docs"]
"""


def checkout(version, pod):
    """Version 2 moves 20 of the 100 samples from sending to pricing."""
    main = ("checkout", ("com.shop.Main.main", "Main.java", 5))
    handle = (*main, ("com.shop.Orders.handle", "Orders.java", 21))
    render = ("org.web.Page.render", "Page.java", 70)
    counts = {
        (*handle, ("com.shop.Cart.price", "Cart.java", 10)): 30,
        (*handle, ("com.shop.Cart.price", "Cart.java", 12)): 10 if version == "1" else 30,
        (*handle, render, "tcp_sendmsg [k]"): 30 if version == "1" else 10,
        (*main, TAG): 20,
        (*main, ("com.shop.Orders.report", "Orders.java", 90), render): 10,
    }
    stacks = {stack: count * PERIOD for stack, count in counts.items()}
    return profile("checkout", stacks, project="shop", version=version, instance=pod, pod=pod)


def search(busy):
    stacks = {("search", *(f"std::layer{depth}" for depth in range(60)), "scan"): 50 * PERIOD}
    if busy:
        stacks["search", "reindex"] = 200 * PERIOD
    return profile("search", stacks, project="docs", version="7", instance="host")


def beyond_cpu(at, pod):
    """Version 2 holds twice the memory in the same shares, and has more threads."""
    version = 1 if at < WINDOWS // 2 else 2
    labels = {"project": "shop", "version": str(version), "instance": pod, "pod": pod}
    main = ("checkout", "com.shop.Main.main")
    held = {(*main, "com.shop.Cache.put"): version * 48 << 20, main: version * 16 << 20}
    wall = {
        (*main, "com.shop.Db.query", "recv", "sk_wait_data [k]"): 15 * 10**9,
        ("checkout", "Pool.run", "[idle]"): 45 * 10**9,
    }
    threads = {("checkout", "Pool.run"): 3 + at % 2, ("checkout", "Timer.run"): version * 5}
    kinds = {"inuse": held, "wall": wall, "threads": threads}
    return [typed(kind, "checkout", stacks, **labels) for kind, stacks in kinds.items()]


def fill(cli, server, start):
    heap = cli.file("heap.folded", f"checkout;grow {3 << 20}\ncheckout;keep {1 << 20}\n")
    cli.run("get", "--file", heap, "--type", "alloc", "-o", "heap.pb.gz")
    cli.remember(cli.directory / "heap.pb.gz", start + 15, service_name="checkout", project="shop")
    pusher = Pusher({"state_dir": str(cli.state), "url": server})
    try:
        for at in range(WINDOWS):
            pods = [checkout("1" if at < WINDOWS // 2 else "2", pod) for pod in ("web-a", "web-b")]
            others = [each for pod in ("web-a", "web-b") for each in beyond_cpu(at, pod)]
            others.append(typed("offcpu", "mailer", {("mailer", "send"): 10**9}, project="docs"))
            gaps = [["search", "inuse", "it was linked without heap sampling"]]
            pusher.submit(*pods, search(at in (10, 11)), *others, start=start + 15 * at, gaps=gaps)
        pusher.drain()
    finally:
        pusher.kill()


@contextlib.contextmanager
def world(cli):
    """What the browser tests need to know. Pyroscope is down while the file `down` exists."""
    start = int(time.time()) - 15 * WINDOWS
    with contextlib.ExitStack() as stack:
        stand_in = stack.enter_context(StandIn())
        fill(cli, stand_in.url, start)
        oddities.fill(cli.directory / "oddities", start)
        gateway = stack.enter_context(Gateway(Pyroscope(stand_in.url)))
        down = cli.directory / "down"
        gateway.rule = lambda request: Answer(503) if down.exists() else gateway.forward(request)
        for ending in "pb.gz", "html", "svg":
            cli.run("get", "checkout", "-o", f"checkout.{ending}")
        for ending in "html", "svg":
            cli.run("diff", "checkout", "--last-deploy", "-o", f"deploy.{ending}")
        cli.run("diff", "checkout", "--last-deploy", "--type", "inuse", "-o", "leak.html")
        cli.run("get", "store", "--state-dir", "oddities", "-o", "store.html")
        servers = {
            "history": [],
            "pyroscope": ["--server", gateway.url],
            "file": ["--file", "checkout.pb.gz"],
            "plans": ["--config", cli.file("plans.toml", CONFIG)],
            "oddities": ["--state-dir", "oddities"],
            "live": ["--state-dir", "live", "--retention", "10m"],
            "tokens": ["--config", cli.file("tokens.toml", TOKENS)],
        }
        urls = {
            name: f"http://127.0.0.1:{stack.enter_context(serving(cli, *flags)).port}/"
            for name, flags in servers.items()
        }
        paths = {"folder": str(cli.directory), "fillHistory": str(BUILD / "tests/bin/fill_history")}
        yield {"urls": urls, "start": start, "tag": TAG, **paths}
