"""What PHP, Ruby, Perl, .NET and Erlang get beyond stacks: names, versions, waits and views."""

import contextlib
import json
import shutil
import time

import pytest

from e2e import language_programs as programs
from e2e.hosts import write
from e2e.languages import (
    PERL,
    PHP,
    RUBY,
    assembly,
    cart_command,
    dotnet,
    erlang_cart,
    perl,
    php,
    ruby,
)
from e2e.rig import RATE, in_cgroup, record, wait_for_cpu, wick

DOTNET, ERLANG = "dotnet-sdk-10", "erlang-29"
# The label, a function that computes and one that sleeps.
CARTS = {
    programs.PHP: ("php", "App\\Cart::total (Cart.php)", "App\\waits (Cart.php)"),
    programs.RUBY: ("ruby", "Cart#total (cart.rb)", "Shop.waits (cart.rb)"),
    programs.PERL: ("perl", "Cart::total (cart.pl)", "main::waits (cart.pl)"),
    DOTNET: ("dotnet", "Shop.Cart.Total", "Shop.Program.Waits"),
    ERLANG: ("beam", "cart:total/2", None),
}


@pytest.mark.parametrize("build", CARTS)
@pytest.mark.parametrize("suffix", ["pb.gz", "folded"])
def test_the_busiest_own_function_leads(build, suffix, tmp_path):
    output = tmp_path / f"out.{suffix}"
    wick("record", "--rate", RATE, "-o", output, "--", *cart_command(build), "split", 0.6)
    done = wick("get", "--file", output, "--json")
    assert json.loads(done.stdout)["data"]["callers"][0]["name"] == CARTS[build][1], done.stdout
    wick("get", "--file", output, "--frames", "language", "-o", tmp_path / "language.folded")
    text = (tmp_path / "language.folded").read_text()
    assert not any(
        name in text for name in ("zend_execute", "ruby_run_node", "libcoreclr", "perl+")
    )


@pytest.mark.parametrize("build", [each for each in CARTS if each != ERLANG])
def test_a_sleep_has_its_frames_and_is_not_idle(build, start):
    process = start(*cart_command(build), "waits", "60.0")
    time.sleep(0.5)
    profile = record("--type", "wall", "--pid", process.pid, "--duration", "1s")
    sleeps = profile.through(CARTS[build][2])
    assert sleeps.total > 0.5e9 and sleeps.whole_share() > 0.99, profile
    assert sleeps.share("[idle]") == 0


@pytest.mark.parametrize("server", ["php-fpm", "puma", "erlang"])
def test_a_server_with_no_work_is_idle(server, start, tmp_path):
    if server == "erlang":
        process = start(*erlang_cart(ERLANG), "waits", "60.0")
    elif server == "puma":
        process = programs.start_puma(start, programs.free_port(), workers=0)
    else:
        process = programs.start_fpm(start, tmp_path)
    time.sleep(1)
    profile = record("--type", "threads", "--pid", process.pid, "--duration", "300ms")
    waits = record("--type", "offcpu", "--pid", process.pid, "--duration", "1s")
    assert profile.whole_share() == 1, profile
    assert waits.share("[idle]") > 0.8, waits.where(lambda stack: "[idle]" not in stack)


@pytest.mark.parametrize("build", CARTS)
def test_doctor_reads_it(build, start):
    process = start(*cart_command(build), "split", "60.0")
    wait_for_cpu(process.pid, 0.3)
    done = wick("doctor", "--config=", "--pid", process.pid)
    assert CARTS[build][0] in done.stdout and "cannot read" not in done.stdout, done.stdout


def test_names_and_versions_follow_the_applications_files(host, tmp_path):
    apps = {
        "shop": ("index.php", PHP, php(programs.PHP), "prices.php", "// require 'prices.php'\n"),
        "blog": ("main.rb", RUBY, ruby(programs.RUBY), "lib/a.rb", '# require "lib/a"\n'),
        "mail": ("mail.pl", PERL, perl(programs.PERL), "lib/A.pm", '# use lib "lib"\n'),
    }
    commands, changes = {}, []
    for name, (script, source, command, module, mention) in apps.items():
        write(tmp_path / name, {script: source.read_text() + mention, module: "1;\n"})
        commands[name] = [*command, tmp_path / name / script]
        changes.append(tmp_path / name / module)
    shutil.copytree(assembly(DOTNET).parent, tmp_path / "publish")
    commands["Cart"] = [*dotnet(DOTNET), tmp_path / "publish/Cart.dll"]
    changes.append(tmp_path / "publish/Prices.dll")
    commands["cart"] = [*erlang_cart(ERLANG)[:-3], "-pa", tmp_path, "-run", "cart", "main"]
    changes.append(tmp_path / "prices.beam")

    def versions():
        with contextlib.ExitStack() as stack:
            for command in commands.values():
                stack.enter_context(host.run("nice", *command, "split", "60.0"))
            return {name: host.wait_for(name, "otal") for name in commands}

    host.agent.configure(rate=97)
    with host.agent.running():
        first = versions()
        assert host.labels("runtime") >= {label for label, _, _ in CARTS.values()}
        for name in apps:
            write(tmp_path / name, {"notes.txt": "", "vendor/x.php": "", "tmp/y.rb": ""})
        assert versions() == first
        for path in changes:
            path.write_text("2;\n")
        assert not set(versions().values()) & set(first.values())


def test_each_pool_of_php_fpm_is_a_service(host, start, tmp_path):
    def start_in_unit(*command):
        return start(*in_cgroup(host.cgroup("php8.4-fpm.service"), *command))

    programs.start_fpm(start_in_unit, tmp_path, pools=("www", "shop"))
    for pool, mode in [("www", "split"), ("shop", "generators")]:
        programs.ask_fpm(start, tmp_path / pool, PHP, f"mode={mode}&seconds=0.05")
    with host.agent.running():
        host.wait_for("php8.4-fpm/shop", "prices")
        host.wait_for("php8.4-fpm", "heavy")
    assert host.labels("service_name", function="prices") == {"php8.4-fpm/shop"}
