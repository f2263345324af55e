"""PHP frames, in call order with the native ones, in every supported version."""

import pytest

from e2e import runtimes
from e2e.language_checks import check_churn, check_split, run
from e2e.languages import PHP, only, php, record_with_lines
from e2e.rig import record

BUILDS = runtimes.names("php")
JIT = ["opcache.enable_cli=1", "opcache.jit_buffer_size=16M"]


@pytest.fixture(params=BUILDS)
def build(request):
    return request.param


def cart(*names):
    return [f"App\\{name} (Cart.php)" for name in names]


def scripted(profile):
    return only(profile, lambda frame: ".php)" in frame or frame in ("[php]", "array_map"))


def split_with(command):
    profile = record_with_lines(PHP, "--", *command, PHP, "split", 1.2)
    outer = ["zend_execute", "{main} (Cart.php) at main", "App\\repeat (Cart.php) at repeat"]
    chains = [
        [f"App\\split (Cart.php) at {line}", f"App\\{name} (Cart.php) at {name}"]
        for name, line in [("heavy", "first"), ("light", "second")]
    ]
    profile.require(0.98, "_start")
    check_split(profile, outer, *chains)
    return profile


def test_the_chain_its_lines_and_its_split(build):
    profile = split_with(php(build))
    total = "App\\Cart::total (Cart.php) at "
    assert profile.share(total + "sum") > 0.5
    assert profile.share(total + "sum") + profile.share(total + "loop") > 0.9


@pytest.mark.parametrize("mode", ["tracing", "function"])
@pytest.mark.parametrize("build", [each for each in BUILDS if each != "php-7.4"])
def test_the_jit_changes_no_stack(build, mode):
    settings = [*JIT, f"opcache.jit={mode}", "opcache.optimization_level=0x7FFEBFFF"]
    profile = split_with(php(build, *settings))
    assert profile.share("[anonymous]") == 0


def test_a_callback_follows_the_function_in_c_that_calls_it(build):
    profile = run(build, "callbacks").through(*cart("Cart::total"))
    inner = ["zend_call_function", "{closure} (Cart.php)", *cart("Cart::__call", "Cart::total")]
    profile.require(0.99, *cart("callbacks"), "array_map", "...", *inner)


def test_generators_that_delegate_keep_their_order(build):
    profile = scripted(run(build, "generators")).through(*cart("Cart::total"))
    profile.require(
        0.99, *cart("repeat", "generators", "receipt", "lines", "prices", "Cart::total")
    )


@pytest.mark.parametrize("build", [each for each in BUILDS if each >= "php-8.1"])
def test_a_fiber_is_rooted_where_it_began(build):
    profile = scripted(run(build, "fibers")).through(*cart("Cart::total"))
    profile.require(0.99)
    assert {stack[1:3] for stack in profile.stacks} == {
        ("{closure} (Cart.php)", caller) for caller in cart("heavy", "light")
    }


def test_a_compiled_regular_expression_keeps_its_callers(build):
    profile = run(build, "patterns").through("preg_match_all")
    profile.require(0.98, "_start", "...", *cart("repeat", "patterns"), "preg_match_all")


def test_600_calls_deep(build):
    profile = scripted(run(build, "deep")).through(*cart("heavy"))
    profile.require(0.99, *cart("repeat", *["deep"] * 601, "heavy"))


def test_code_at_a_reused_address_never_takes_another_name(build):
    check_churn(run(build, "churn"), least_named=300)


def test_scripts_that_live_100_ms(build):
    command = " ".join(map(str, [*php(build), PHP, "split"]))
    script = f"{command} 0.3; for i in 1 2 3 4 5 6; do {command} 0.1; done"
    profile = scripted(record("--", "sh", "-c", script))
    assert profile.share("[php]") < 0.03 and profile.share(*cart("Cart::total")) > 0.7
