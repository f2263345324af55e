"""Managed frames, in call order with the native ones, in every supported version of .NET."""

import json
import shutil

import pytest

from e2e import runtimes
from e2e.language_checks import check_churn, check_split, run
from e2e.languages import CSHARP, DOTNET_SETTINGS, assembly, dotnet, only, record_with_lines
from e2e.rig import record

TOTAL = "Shop.Cart.Total"


@pytest.fixture(params=runtimes.names("dotnet-sdk"))
def build(request):
    return request.param


def split_of(*command):
    profile = record_with_lines(CSHARP, "--", *command, "split", 2)
    profile.require(0.98)
    chains = [
        [f"Shop.Program.Split at {line}", f"Shop.Program.{name} at {name.lower()}"]
        for name, line in [("Heavy", "first"), ("Light", "second")]
    ]
    return profile, chains


@pytest.mark.parametrize("setting", ["TieredCompilation=1", "TieredCompilation=0", "ReadyToRun=0"])
def test_the_chain_its_lines_and_its_split(build, setting):
    profile, chains = split_of("env", f"DOTNET_{setting}", *dotnet(build), assembly(build))
    work = only(profile, lambda frame: frame.startswith(("Shop.Program", "[dotnet]")))
    work = work.where(lambda stack: any("Split" in frame for frame in stack))
    check_split(work, ["Shop.Program.Main at repeat"], *chains)
    lines = [profile.share(f"{TOTAL} at {line}") for line in ("sum", "loop")]
    assert lines[0] > 0.3 and sum(lines) > 0.9 * work.total / profile.total


def test_a_method_with_no_frame_pointer_keeps_its_caller(build):
    command = ["env", "DOTNET_TieredCompilation=0", *dotnet(build), assembly(build)]
    profile = record("--", *command, "frameless", 1).through("Shop.Cart.Price")
    chain = ["Shop.Program.Main", "Shop.Program.Frameless", "Shop.Cart.Taxed", "Shop.Cart.Price"]
    profile.require(0.99, "coreclr_execute_assembly", "...", *chain)


def test_generics_lambdas_and_precompiled_code(build):
    profile = run(build, "generics", 3.0)
    inner = ["Shop.Program.Generics.{lambda}", "Shop.Cart.Basket.Weigh", TOTAL]
    profile.through(TOTAL).require(0.97, "Shop.Program.Generics", "...", *inner)
    # As it starts, it runs only what is precompiled.
    assert profile.where(lambda stack: ".dll+0x" in ";".join(stack)).total < 0.01 * profile.total


def test_an_async_method_has_its_own_name(build):
    # Long enough to outweigh the samples taken before a replaced loop is recognised.
    profile = run(build, "tasks", 4.0).through(TOTAL)
    pool = "System.Threading.PortableThreadPool.WorkerThread.WorkerThreadStart"
    profile.require(0.97, pool, "...", "Shop.Program.CheckoutAsync", "Shop.Program.Heavy", TOTAL)


def test_code_at_a_reused_address_never_takes_another_name(build):
    profile = run(build, "churn", 2.0)
    check_churn(profile, least_named=0)
    assert profile.share("{dynamic method}", TOTAL) > 0.3


def test_a_self_contained_application(build, tmp_path):
    home = runtimes.home(build) / "lib/dotnet"
    (framework,) = home.glob("shared/Microsoft.NETCore.App/*")
    app = tmp_path / "publish"
    shutil.copytree(framework, app, ignore=shutil.ignore_patterns("*.json"))
    for path in [*home.glob("host/fxr/*/libhostfxr.so"), *assembly(build).parent.glob("Cart.???")]:
        shutil.copy(path, app)
    included = [{"name": "Microsoft.NETCore.App", "version": framework.name}]
    options = {"runtimeOptions": {"includedFrameworks": included}}
    (app / "Cart.runtimeconfig.json").write_text(json.dumps(options))
    # As the SDK does, write the assembly's name over the host's placeholder.
    (host,) = home.glob("sdk/*/AppHostTemplate/apphost")
    placeholder = b"c3ab8ff13720e8ad9047dd39466b3c8974e592c2fa383d4a3960714caef0c4f2"
    (app / "Cart").write_bytes(host.read_bytes().replace(placeholder, b"Cart.dll".ljust(64, b"\0")))
    (app / "Cart").chmod(0o755)
    profile, chains = split_of("env", *DOTNET_SETTINGS, app / "Cart")
    assert profile.share(*chains[0]) > 0.5
