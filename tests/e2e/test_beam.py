"""Erlang's frames, with the native ones that they call, in every supported release."""

import pytest

from e2e import runtimes
from e2e.language_checks import check_churn, check_split, run
from e2e.languages import ERLANG, erlang_cart, record_with_lines


@pytest.fixture(params=runtimes.names("erlang"))
def build(request):
    return request.param


def test_the_chain_its_lines_and_its_split(build):
    profile = record_with_lines(ERLANG, "--", *erlang_cart(build), "split", 2.0)
    chains = [
        [f"cart:split/1 at {line}", f"cart:{name}/1 at {name}", "cart:total/2 at sum"]
        for name, line in [("heavy", "first"), ("light", "second")]
    ]
    check_split(profile, ["cart:repeat/2.{lambda} at repeat"], *chains)


@pytest.mark.parametrize(
    "mode, caller", [("built_in", "digest"), ("nif", "pack"), ("garbage", "gather")]
)
def test_native_code_follows_the_function_that_needs_it(build, mode, caller):
    profile = run(build, mode, 1.0)
    work = profile.through(f"cart:{mode}/1")
    work.require(0.98, "cart:main/1", "...", f"cart:{mode}/1", f"cart:{caller}/1")
    assert work.total > 0.6 * profile.total
    assert work.where(lambda stack: ":" not in stack[-1]).total > 0.5 * work.total


def test_a_fun_is_named_after_the_function_that_it_is_in(build):
    profile = run(build, "callbacks").through("cart:total/2")
    profile.require(0.98, "cart:callbacks/1", "...", "cart:callbacks/1.{lambda}", "cart:heavy/1")


def test_a_brief_program_is_named_before_it_ends(build):
    profile = run(build, "split", 0.1).through("cart:total/2")
    profile.require(0.9, "cart:main/1", "...", "cart:split/1")


def test_300_calls_deep(build):
    profile = run(build, "deep").through("cart:total/2")
    profile.require(0.98, "cart:deep/1", *["cart:deep/2"] * 301, "cart:heavy/1")


def test_code_at_a_reused_address_never_takes_another_name(build):
    profile = run(build, "churn", 2.0)
    check_churn(profile, least_named=0)
    assert profile.share("cart:total/2") > 0.3
