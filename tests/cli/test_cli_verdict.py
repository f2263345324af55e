"""The verdict of `wick diff` and `wick check`, on profiles whose truth is known."""

import json
import random
import time

import pytest

from cli import pprof_files
from cli.pprof_files import Frame, script

SITE = "/venv/lib/python3.12/site-packages"
FRAMEWORK = ("python3", script("serve", f"{SITE}/flask/app.py"))
STEADY = {"app;main;parse": 2000, "app;main;price": 1500, "app;main;reply": 1500}


def judge(cli, base, new, *flags, seconds=(60, 60)):
    """The verdict, which both commands share, with the exit status of `check`."""
    files = [
        f"--{name}={pprof_files.write(cli, name, counts, length)}"
        for name, counts, length in zip(("base", "new"), (base, new), seconds)
    ]
    data = cli.data(*files, "--top=99", *flags, command="diff")
    verdict = data["verdict"]
    fails = verdict["outcome"] == "regressed"
    if verdict["outcome"] != "undecided":
        checked = cli.data(*files, *flags, command="check", status=6 if fails else 0)
        assert checked["verdict"] == verdict
        grown = [f["name"] for f in verdict["findings"] if f["change"] > 5]
        assert [row["name"] for row in checked["regressions"]] == grown
    return {**verdict, "data": data, "files": files}


def summary(verdict):
    return verdict["outcome"], *((f["name"], f["trend"]) for f in verdict["findings"])


def scaled(counts, factor):
    return {stack: count * factor for stack, count in counts.items()}


def test_a_new_function_is_named_and_not_its_callees(cli):
    steps = "".join(f"main;render;validate;step{n} 3000\n" for n in range(1, 21))
    base = cli.file("base.folded", "main;render;marshal 100000\n")
    new = cli.file("new.folded", f"main;render;marshal 40000\n{steps}")
    done = cli.run("check", "--json", "--base", base, "--new", new, status=6)
    data = json.loads(done.stdout)["data"]
    assert summary(data["verdict"]) == ("regressed", ("validate", "new"))
    assert [row["name"] for row in data["regressions"]] == ["validate"]
    text = cli.run("diff", "--base", base, "--new", new).stdout
    assert "validate is new: 0.0% → 60.0%.\n" in text


@pytest.mark.parametrize("is_saturated", [False, True])
def test_growth_through_many_callees_is_one_row(cli, is_saturated):
    def side(factor):
        counts = {f"app;_start;main;serve;search;step{n}": 160 * factor for n in range(25)}
        counts["app;_start;main;serve;render"] = 96_000
        return scaled(counts, 100_000 / sum(counts.values()) if is_saturated else 1)

    assert summary(judge(cli, side(1), side(17.4))) == ("regressed", ("search", "grew"))


def test_an_optimisation_is_named_and_blames_nothing(cli):
    base = {"d;main;steady": 1000, "d;main;tuned": 1000}
    verdict = judge(cli, base, {**base, "d;main;tuned": 200})
    assert summary(verdict) == ("improved", ("tuned", "shrank"))
    assert cli.run("check", *verdict["files"], "--by=share", status=6)


@pytest.mark.parametrize("traffic", [0.4, 1, 2.5])
def test_unchanged_code_shows_how_much_work_was_done(cli, traffic):
    base = {**STEADY, "app;main;hash": 2000}
    slower = judge(cli, base, scaled({**STEADY, "app;main;hash": 5000}, traffic))
    assert summary(slower) == ("regressed", ("hash", "grew"))
    assert slower["work"] == pytest.approx(traffic)
    faster = judge(cli, base, scaled({**STEADY, "app;main;hash": 400}, traffic))
    assert summary(faster) == ("improved", ("hash", "shrank"))


def test_the_cores_of_a_dominant_function_are_the_headline(cli):
    base = {"app;main;crunch": 4000, "app;main;reply": 200}
    verdict = judge(cli, base, {**base, "app;main;crunch": 12_000}, seconds=(600, 600))
    assert summary(verdict) == ("regressed", ("crunch", "grew"))
    assert verdict["headline"].startswith("crunch got more costly: 0.067 → 0.20 cores")


def test_where_traffic_may_be_the_cause_both_figures_are_given(cli):
    verdict = judge(cli, {"app;main;crunch": 1200}, {"app;main;crunch": 3600})
    assert summary(verdict) == ("undecided", ("crunch", "grew"))
    assert "0.20 → 0.60 cores" in verdict["headline"] and "cannot tell" in verdict["headline"]
    assert cli.run("check", *verdict["files"])
    busier = judge(cli, STEADY, scaled(STEADY, 2))
    assert summary(busier) == ("unchanged",) and "0.83 → 1.67 cores" in busier["headline"]


def test_two_functions_that_trade_shares_are_undecided(cli):
    verdict = judge(cli, {"app;a": 3000, "app;b": 3000}, {"app;a": 1000, "app;b": 5000})
    assert summary(verdict) == ("undecided", ("a", "shrank"), ("b", "grew"))


@pytest.mark.parametrize(
    "overhead, size, outcome", [(1.5, 1, "undecided"), (1, 1, "regressed"), (1, 0.03, "undecided")]
)
def test_more_requests_to_one_handler_are_no_regression(cli, overhead, size, outcome):
    def side(reports, overhead):
        counts = {FRAMEWORK: 3000 * overhead}
        for handler, factor in ("buy", 1), ("find", 1), ("report", reports):
            for step in "load", "render":
                stack = (script(handler, "/app/v.py"), script(f"{handler}_{step}", "/app/v.py"))
                counts[(*FRAMEWORK, *stack)] = 1000 * factor
        return scaled(counts, size)

    assert summary(judge(cli, side(1, 1), side(4, overhead))) == (
        outcome,
        ("report (v.py)", "grew"),
    )


def test_the_own_function_is_named_with_its_line_and_callee(cli):
    def side(copies):
        build = script("build_cart", "/app/cart.py", 7)
        copy = script("deepcopy", "/usr/lib/python3.12/copy.py")
        view = (*FRAMEWORK, script("checkout", "/app/views.py"))
        return {
            (*view, build._replace(line=9), copy, copy, "_PyDict_New"): 100 * copies,
            (*view, build): 400,
            (*view, script("price", "/app/cart.py")): 1000,
            FRAMEWORK: 1000,
        }

    (found,) = judge(cli, side(3), side(25))["findings"]
    assert (found["name"], found["file"], found["line"]) == (
        "build_cart (cart.py)",
        "/app/cart.py",
        9,
    )
    assert found["callee"] == "deepcopy (copy.py)"
    assert (found["base_cores"], found["new_cores"]) == (0.1167, 0.4833)


def test_a_library_that_got_slower_for_everyone_is_one_row(cli):
    def side(cost):
        dumps = script("dumps", f"{SITE}/ujson/dump.py")
        views = [(*FRAMEWORK, script(f"view{n}", "/app/views.py")) for n in range(4)]
        return {**{view: 1000 for view in views}, **{(*view, dumps): cost for view in views}}

    assert summary(judge(cli, side(300), side(1500))) == ("regressed", ("dumps (dump.py)", "grew"))


def test_separate_changes_are_each_named(cli):
    new = {**STEADY, "app;main;parse": 6000, "app;main;log": 2500, "app;main;price": 100}
    extra = {"app;main;auth": 1000, "app;main;route": 1000}
    assert summary(judge(cli, {**STEADY, **extra}, {**new, **extra})) == (
        "regressed",
        ("parse", "grew"),
        ("log", "new"),
        ("price", "shrank"),
    )


@pytest.mark.parametrize(
    "old, new",
    [
        ("billing;main;checkout", "billing;main;place_order"),
        ("billing-1.0;main;checkout", "billing-1.1;main;checkout"),
        ("billing;main;checkout", "invoices;main;checkout"),
        ("billing;main;main.serve.func1", "billing;main;main.serve.func2"),
        ("billing;main;old_outer;old_inner", "billing;main;new_outer;new_inner"),
    ],
)
def test_stacks_line_up_across_a_rename(cli, old, new):
    def side(callers, price):
        root = callers.partition(";")[0]
        own = {f"{callers};{name}": 1000 for name in ("load_cart", "receipt")}
        return {**own, f"{callers};price_cart": price, f"{root};main;health": 1000}

    assert summary(judge(cli, side(old, 500), side(new, 500))) == ("unchanged",)
    verdict = judge(cli, side(old, 500), side(new, 3000))
    assert summary(verdict) == ("regressed", ("price_cart", "grew"))
    assert all(node[3] and node[5] for node in verdict["data"]["flamegraph"]["nodes"])
    pairs = {(a, b) for a, b in zip(old.split(";"), new.split(";")) if a != b}
    assert {(each["base"], each["new"]) for each in verdict["data"]["renamed"]} == pairs


def test_anonymous_functions_line_up_when_their_lines_move(cli):
    def side(folder, shift, costs):
        handlers = (script("(anonymous)", f"{folder}/a.js", 0, at + shift) for at in (10, 20, 30))
        return {("node", handler): cost for handler, cost in zip(handlers, costs)}

    base = side("/ci/main", 0, (3000, 500, 1500))
    assert summary(judge(cli, base, side("/ci/branch", 10, (3000, 500, 1500)))) == ("unchanged",)
    verdict = judge(cli, base, side("/ci/branch", 10, (3000, 2500, 1500)))
    assert summary(verdict) == ("regressed", ("(anonymous) (a.js:30)", "grew"))


@pytest.mark.parametrize(
    "new",
    [
        {"app;main;total": 500, "app;main;total;sum_lines": 1500},
        {"app;main;add_up": 2000},
        {"app;main": 2000},
    ],
)
def test_work_that_only_moved_is_no_regression(cli, new):
    assert (
        judge(cli, {**STEADY, "app;main;total": 2000}, {**STEADY, **new})["outcome"] == "unchanged"
    )


@pytest.mark.parametrize("is_moved, outcome", [(True, "unchanged"), (False, "regressed")])
def test_only_a_call_that_a_function_took_over_offsets_its_growth(cli, is_moved, outcome):
    view, price = script("view", "/app/v.py"), script("price", "/app/v.py")
    render = script("render", f"{SITE}/jinja2/runtime.py")
    steady = {("python3", script(name, "/app/v.py")): 800 for name in ("log", "report")}
    base = {**steady, ("python3", view, price): 1600, ("python3", view, render): 1200}
    new = {**base, ("python3", view, render): 400}
    new[
        ("python3", view, price, render) if is_moved else ("python3", view, price._replace(line=5))
    ] = 800
    assert judge(cli, base, new)["outcome"] == outcome


def test_a_small_callee_that_grew_is_not_taken_for_more_calls_of_its_caller(cli):
    # Few samples, and unchanged functions that stray, as on a busy host.
    others = {
        "match": (430, 340),
        "zip": (75, 41),
        "sum": (50, 52),
        "json": (125, 62),
        "rank": (270, 150),
    }
    others |= {"match;copy": (210, 150), "match;drop": (36, 18)}
    order = {"parse": (161, 104), "sign": (111, 83), "price": (18, 22), "build;copy": (47, 82)}
    order |= {"build": (13, 34), "build;drop": (0, 48)}
    both = others | {f"order;{name}": counts for name, counts in order.items()}
    sides = [{f"app;main;{name}": pair[at] for name, pair in both.items()} for at in (0, 1)]
    assert judge(cli, *sides)["findings"][0]["name"] == "build"


def test_stacks_that_were_cut_off_are_not_another_caller(cli):
    base = {**STEADY, "app;main;search;rank": 600, "app;main;search;match": 1300}
    base["app;[incomplete: stack not readable];match"] = 300
    new = {**base, "app;main;search;match": 9000}
    assert summary(judge(cli, base, new)) == ("regressed", ("match", "grew"))


@pytest.mark.parametrize("start, name", [(21, "rank (a.js)"), (40, "(anonymous) (a.js)")])
def test_a_callback_counts_for_the_function_that_it_is_written_in(cli, start, name):
    steady = {("node", script(each, "/srv/b.js")): 2000 for each in ("parse", "price", "reply")}
    sorts = ("node", script("rank", "/srv/a.js", line=21, start_line=20))
    compares = (*sorts, script("(anonymous)", "/srv/a.js", line=start, start_line=start))
    base = {**steady, sorts: 200, compares: 300}
    assert summary(judge(cli, base, {**base, compares: 3000})) == ("regressed", (name, "grew"))


def site(wrap, handlers=True):
    """A framework that does much of the work itself. `wrap` gives what stands before a handler."""
    server, next_layer = (script(name, f"{SITE}/web/{name}.py") for name in ("accept", "proceed"))
    outer, inner = wrap(next_layer)
    top = ("python3", server, next_layer, *outer)
    counts = {("python3", server): 800}
    for name, count in ("route", 1500), ("render", 2500):
        counts[(*top, script(name, f"{SITE}/web/{name}.py"))] = count
    for name, count in (("cart", 2000), ("search", 1500), ("report", 1000)) if handlers else ():
        handler = (*top, *inner.get(name, ()), script(name, "/srv/shop/views.py"))
        counts[handler] = count / 4
        for step, part in ("load", 2), ("format", 4):
            counts[(*handler, script(f"{step}_{name}", "/srv/shop/work.py"))] = count / part
    return counts


GUARD = script("guard", "/srv/shop/guard.py")
WRAPPERS = {
    "middleware": lambda proceed: ((GUARD, proceed), {}),
    "middleware of one route": lambda proceed: ((), {"cart": (GUARD, proceed)}),
    "decorator": lambda proceed: ((), {"cart": (GUARD,), "search": (GUARD,)}),
}


def unwrapped(proceed):
    return (), {}


@pytest.mark.parametrize("traffic", [1, 1.8])
@pytest.mark.parametrize("kind", WRAPPERS)
def test_a_wrapper_is_charged_only_with_what_it_adds(cli, kind, traffic):
    before, after = site(unwrapped), scaled(site(WRAPPERS[kind]), traffic)
    assert summary(judge(cli, before, after)) == ("unchanged",)
    assert summary(judge(cli, after, before)) == ("unchanged",)

    wrapped = next(stack for stack in after if GUARD in stack)
    audit = (*wrapped[: wrapped.index(GUARD) + 1], script("audit", "/srv/shop/guard.py"))
    verdict = judge(cli, before, {**after, audit: 2500 * traffic})
    assert verdict["outcome"] == "regressed"
    assert [f["name"] for f in verdict["findings"]] == ["audit (guard.py)"]

    slower = {
        s: n * (4 if s[-1] == script("load_cart", "/srv/shop/work.py") else 1)
        for s, n in after.items()
    }
    assert summary(judge(cli, before, slower)) == ("regressed", ("load_cart (work.py)", "grew"))


def test_a_wrapper_around_nothing_but_a_framework_is_no_regression(cli):
    sides = [site(wrap, handlers=False) for wrap in (unwrapped, WRAPPERS["middleware"])]
    own = ("python3", script("tick", "/srv/shop/clock.py"))
    assert summary(judge(cli, *({**side, own: 300} for side in sides))) == ("unchanged",)


@pytest.mark.parametrize("direct", [0, 1])
def test_a_new_function_that_calls_an_old_one_more_is_named(cli, direct):
    def fetching(caller, times):
        return {f"{caller};fetch;{step}": 300 * times for step in ("send", "wait", "decode")}

    base = {**STEADY, **fetching("app;main;price", 1)}
    new = {**STEADY, **fetching("app;main;price;each_item", 8)}
    new |= fetching("app;main;price", 1) if direct else {}
    assert summary(judge(cli, base, new)) == ("regressed", ("each_item", "new"))


def test_the_line_that_grew_is_named_though_the_function_moved(cli):
    def side(start, cost):
        lines = {start + 1: 3000, start + 3: cost}
        return {
            **STEADY,
            **{("app", "main", Frame("sum", "a.c", at, start)): n for at, n in lines.items()},
        }

    (found,) = judge(cli, side(9, 200), side(19, 2600))["findings"]
    assert (found["name"], found["line"]) == ("sum", 22)


def test_a_version_with_one_window_has_its_true_load(cli):
    now = int(time.time())
    for end, version, cost in (now - 60, 1, 900), (now - 45, 1, 900), (now - 30, 2, 300):
        path = cli.file("w.folded", f"app;price {cost}\napp;parse 600\n")
        cli.remember(path, end, service_name="api", version=version)
    data = cli.data("api", "--last-deploy", command="diff")
    assert [data["metadata"][side]["cores_per_instance"] for side in ("base", "new")] == [1, 0.6]
    assert summary(data["verdict"]) == ("improved", ("price", "shrank"))


def test_a_stripped_program_whose_code_moved_passes_with_a_warning(cli):
    def side(main, *rest):
        return {f"svc;svc+{main};svc+{address}": count for address, count in rest}

    base = side("0x1050", ("0x1139", 4000), ("0x1180", 1000), ("0x11c0", 1000))
    moved = side("0x1070", ("0x1159", 4000), ("0x11a0", 1000), ("0x11e0", 1000))
    for new in moved, side("0x1070", ("0x1159", 5000), ("0x11a0", 1000)):
        verdict = judge(cli, base, new)
        assert summary(verdict) == ("unchanged",)
        assert "svc has no function names" in cli.run("check", *verdict["files"]).stderr
    slower = {**moved, "svc;svc+0x1070;svc+0x11a0": 4000}
    assert summary(judge(cli, base, slower)) == ("regressed", ("svc+0x11a0", "grew"))


def test_an_interpreters_entry_is_not_new_when_only_its_own_work_is(cli):
    entry = ("python3", "Py_BytesMain", "Py_RunMain")
    base = {(*entry, script(name, "/srv/shop/app.py")): 1000 for name in "abc"}
    new = {**base, (*entry, "Py_FinalizeEx", "PyGC_Collect"): 1000}
    assert summary(judge(cli, base, new)) == ("regressed", ("Py_FinalizeEx", "new"))


def test_a_compiler_that_warms_up_is_no_regression(cli):
    base = {("java", Frame(f"com.shop.Cart.{name}", "Cart.java")): 1000 for name in "abc"}
    compiling = "java;thread_native_entry;CompileBroker::compiler_thread_loop;PhaseLive::compute"
    assert summary(judge(cli, base, {**base, compiling: 3000})) == ("unchanged",)


@pytest.mark.parametrize("price, status", [(300, 0), (900, 6)])
def test_the_start_of_a_new_version_is_no_regression(cli, price, status):
    first = int(time.time()) - 600
    for index in range(16):
        version, starts = 1 + index // 8, index == 8
        text = f"app;price {price if version == 2 else 300}\napp;parse 300\napp;reply 300\n"
        path = cli.file("w.folded", text + "app;load_catalog 9000\n" * starts)
        cli.remember(path, first + 15 * (index + 1), service_name="api", version=version)
    for sides in ["--last-deploy"], ["--base=version=1", "--new=version=2"]:
        verdict = cli.data("api", *sides, command="check", status=status)["verdict"]
        assert [found["name"] for found in verdict["findings"]] == ["price"] * bool(status)
        assert "load_catalog grew only while the new version was starting" in verdict["notes"][-1]


def test_the_end_of_a_version_that_was_stopped_is_no_regression(cli):
    first = int(time.time()) - 900
    for index in range(24):
        text = "app;price 300\napp;parse 300\napp;reply 300\n" + "app;flush 9000\n" * (index == 23)
        at = first + 15 * (index + 1)
        cli.remember(cli.file("w.folded", text), at, service_name="api", version=1 + index // 12)
    verdict = cli.data("api", "--last-deploy", command="check")["verdict"]
    assert "flush grew only while the new version was starting or stopping" in verdict["notes"][-1]


def test_a_sample_of_very_many_stacks_finds_the_change_with_exact_figures(cli):
    chooser = random.Random(3)
    paths = [";".join(f"f{chooser.randrange(40)}" for _ in range(4)) for _ in range(12_000)]

    def side(cost):
        costs = {"parse": 2, "reply": 2, "hash": cost}
        return {f"app;{path};{leaf}": count for path in paths for leaf, count in costs.items()}

    (found,) = judge(cli, side(1), side(4))["findings"]
    assert (found["name"], found["base_percent"], found["new_percent"]) == ("hash", 20, 50)
