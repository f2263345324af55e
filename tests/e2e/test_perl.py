"""Perl frames, in call order with the native ones, in every supported version."""

import pytest

from e2e import runtimes
from e2e.language_checks import check_churn, check_split, run
from e2e.languages import PERL, only, perl, record_with_lines

BUILDS = runtimes.names("perl")


@pytest.fixture(params=BUILDS)
def build(request):
    return request.param


def cart(*names):
    return [
        f"{name if '::' in name or '<' in name else 'main::' + name} (cart.pl)" for name in names
    ]


def scripted(profile):
    return only(profile, lambda frame: frame.endswith(("(cart.pl)", "(<eval>)", "[perl]")))


def test_the_chain_its_lines_and_its_split(build):
    profile = record_with_lines(PERL, "--", *perl(build), PERL, "split", 1.2)
    profile.require(0.98, "_start")
    outer = ["perl_run", "<main> (cart.pl) at main", "main::repeat (cart.pl) at repeat"]
    chains = [
        [f"main::split (cart.pl) at {line}", f"main::{name} (cart.pl) at {name}"]
        for name, line in [("heavy", "first"), ("light", "second")]
    ]
    check_split(profile, outer, *chains)
    assert profile.share("Cart::total (cart.pl) at sum") > 0.8


def test_a_block_follows_the_xs_function_that_calls_it(build):
    profile = run(build, "callbacks").through(*cart("Cart::total"))
    inner = cart("__ANON__", "heavy", "Cart::total")
    profile.require(0.99, *cart("repeat", "callbacks"), "...", *inner)
    assert profile.share(*cart("callbacks", "__ANON__")) == 0


def test_a_sort_block(build):
    profile = run(build, "sorting").through(*cart("Cart::total"))
    profile.require(0.99, *cart("sorting"), "...", *cart("<sort>", "light"))
    assert profile.share(*cart("sorting", "<sort>")) == 0


def test_evals_within_an_overloaded_operator(build):
    profile = run(build, "evals").through(*cart("Cart::total"))
    inner = [*cart("Guarded::text"), "<main> (<eval>)", *cart("heavy")]
    profile.require(0.99, *cart("repeat", "evals"), "...", "Perl_amagic_call", "...", *inner)


@pytest.mark.parametrize("build", [each for each in BUILDS if "unthreaded" not in each])
def test_a_thread_begins_with_its_sub(build):
    profile = scripted(run(build, "threads")).through(*cart("Cart::total"))
    profile.require(0.99)
    assert {stack[1] for stack in profile.stacks} == set(cart("heavy", "light"))


def test_600_calls_deep(build):
    profile = scripted(run(build, "deep")).through(*cart("heavy"))
    profile.require(0.99, *cart("repeat", *["deep"] * 601, "heavy"))


def test_code_at_a_reused_address_never_takes_another_name(build):
    check_churn(run(build, "churn"), least_named=300)
