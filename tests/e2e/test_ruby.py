"""Ruby frames, in call order with the native ones, in every supported version."""

import pytest

from e2e import runtimes
from e2e.language_checks import check_churn, check_split, run
from e2e.languages import RUBY, only, record_with_lines, ruby
from e2e.rig import is_whole

BUILDS = runtimes.names("ruby")
# The others were built without it.
WITH_YJIT = [each for each in BUILDS if each not in ("ruby-3.2", "ruby-3.3-debian")]


@pytest.fixture(params=BUILDS)
def build(request):
    return request.param


def cart(*names):
    return [f"{name} (cart.rb)" for name in names]


def in_cart(profile):
    return only(profile, lambda frame: "(cart.rb)" in frame or frame == "[ruby]")


@pytest.mark.parametrize(
    "build, flags", [(each, []) for each in BUILDS] + [(each, ["--yjit"]) for each in WITH_YJIT]
)
def test_the_chain_its_lines_and_its_split(build, flags):
    profile = record_with_lines(RUBY, "--", *ruby(build), *flags, RUBY, "split", 1.5)
    profile.require(0.98, "_start")
    assert profile.share("[anonymous]") == 0
    outer = ["<main> (cart.rb) at main", "Shop.repeat (cart.rb) at repeat"]
    chains = [
        [f"Shop.split (cart.rb) at {line}"]
        + [f"{kind}Shop.{name} (cart.rb) at {name}" for kind in ("", "block in ")]
        for name, line in [("heavy", "first"), ("light", "second")]
    ]
    check_split(in_cart(profile), outer, *chains)
    # YJIT saves its place only before a call.
    if not flags:
        lines = [profile.share(f"Cart#total (cart.rb) at {line}") for line in ("sum", "loop")]
        assert min(lines) > 0.1 and sum(lines) > 0.85


def test_classes_blocks_and_methods_in_c(build):
    profile = run(build, "callbacks").through(*cart("Cart#total"))
    block = cart("block in Shop.callbacks", "Shop::Größe#合计", "Cart.build")
    called = [*cart("Shop.callbacks"), "Enumerable#sort_by", "...", *block]
    profile.require(0.99, *called, "...", *cart("Cart#tax", "Cart#total"))
    # Array#each calls the block from C.
    assert profile.share("Array#each", block[0]) == 0


@pytest.mark.parametrize("mode, root", [("threads", "block (2 levels)"), ("fibers", "block")])
def test_threads_and_fibers_are_rooted_where_they_began(build, mode, root):
    # Long enough to outweigh the first samples of a thread, which wait for the table of its root.
    profile = in_cart(run(build, mode, 3.0)).through(*cart("Cart#total"))
    profile.require(0.99)
    assert {stack[1:3] for stack in profile.where(is_whole).stacks} == {
        tuple(cart(f"{root} in Shop.{mode}", caller)) for caller in ("Shop.heavy", "Shop.light")
    }


def test_900_calls_deep(build):
    profile = in_cart(run(build, "deep")).through(*cart("Cart#total"))
    profile.require(0.99, *cart("Shop.repeat", *["Shop.deep"] * 901, "Cart#total"))


def test_code_at_a_reused_address_never_takes_another_name(build):
    check_churn(run(build, "churn"))
