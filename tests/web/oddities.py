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


PYTHON = "/usr/lib/python3.11"
EVAL = "_PyEval_EvalFrameDefault"


def script(name, path, line):
    return (f"{name} ({path.rpartition('/')[2]})", path, line)


def store():
    """`quote` spends most of the time in a library, at the end of a framework's calls."""
    flask = f"{PYTHON}/site-packages/flask/app.py"
    serve = ("python3", EVAL, *(script(f"wrap{depth}", flask, depth + 1) for depth in range(5)))
    deepcopy = script("deepcopy", f"{PYTHON}/copy.py", 146)
    views = "/srv/store/cart/views.py"
    view = (*serve, script("view", views, 8), *(script(f"sign{n}", flask, 90) for n in range(4)))
    counts = {
        (*view, script("quote", views, 31), EVAL, deepcopy, EVAL, "PyDict_Copy"): 70,
        (*view, script("quote", views, 35), EVAL): 5,
        (*view, script("tax", "/srv/store/tax.py", 4), EVAL): 15,
        (*view, script("tax", "/srv/store/tax.py", 6), deepcopy, EVAL): 2,
        ("python3", EVAL, script("run", f"{PYTHON}/site-packages/gunicorn/arbiter.py", 200)): 8,
    }
    return counted("store", counts, project="shop", runtime="python")


def deploys(version):
    """In `tuned`, one of two functions gets cheaper. In `slowed`, the dominant one gets dearer."""

    def service(name, first, second):
        main = (name, ("main", "main.c", 3))
        counts = {(*main, ("encode", "codec.c", 40)): first, (*main, ("route", "net.c", 9)): second}
        return counted(name, counts, project="shop", version=str(version))

    return [
        service("tuned", 500 if version == 1 else 100, 500),
        service("slowed", 980 if version == 1 else 2940, 20),
    ]


def fill(state, start):
    drip = counted("drip", {("drip", "tick"): 1}, project="shop")
    pusher = Pusher({"state_dir": str(state)})
    try:
        for at in range(8):
            brief = [*twins(), flags(), chains(), drip, store()] if at < 2 else []
            pusher.submit(*brief, *deploys(1 + at // 4), start=start + 15 * at)
        pusher.drain()
    finally:
        pusher.kill()
