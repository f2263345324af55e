"""A second history, of services that are not tidy."""

from contract.pusher import PERIOD, Pusher, profile


def counted(service, counts, **labels):
    return profile(service, {stack: count * PERIOD for stack, count in counts.items()}, **labels)


def twins():
    """One name, in a project and in none."""
    return [
        counted("api", {("api", "housed"): 30}, project="shop", version="1"),
        counted("api", {("api", "homeless"): 20}, version="1"),
    ]


def flags():
    names = "operator|", "operator||", "operator+", "operator new", "RegExp: a|e", "parse"
    return counted("flags", {("flags", name): 1 for name in names}, project="shop")


def chains():
    """Two runs of a library's frames, side by side."""

    def chain(name):
        return ("chains", *(f"std::{name}{depth}" for depth in range(8)))

    return counted("chains", {chain("left"): 3, chain("right"): 2}, project="shop")


def fill(state, start):
    drip = counted("drip", {("drip", "tick"): 1}, project="shop")
    pusher = Pusher({"state_dir": str(state)})
    try:
        for at in range(2):
            pusher.submit(*twins(), flags(), chains(), drip, start=start + 15 * at)
        pusher.drain()
    finally:
        pusher.kill()
