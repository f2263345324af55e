"""How to run the known call chains of PHP, Ruby, Perl, .NET and Erlang, in each build."""

import functools
import json
import os
import pathlib
import re
import subprocess
import sys
import tempfile

from contract.uploads import samples_in
from e2e import runtimes
from e2e.builds import WORKLOADS
from e2e.rig import RATE, Profile, wick

PHP = WORKLOADS / "php/Cart.php"
RUBY = WORKLOADS / "ruby/cart.rb"
PERL = WORKLOADS / "perl/cart.pl"
CSHARP = WORKLOADS / "dotnet/Cart.cs"
ERLANG = WORKLOADS / "beam/cart.erl"
SCRATCH = tempfile.TemporaryDirectory(prefix="wick-languages-")
DOTNET_SETTINGS = ["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "DOTNET_EnableDiagnostics=0"]


def in_debian(name, *patterns):
    """An unpacked package has its libraries where its program does not look."""
    tree = runtimes.home(name) / "debian"
    return [str(path) for pattern in patterns for path in sorted(tree.glob(pattern))]


def php(name, *settings, program="php"):
    command = [runtimes.program(name, program), "-n"]
    if any(each.startswith("opcache") for each in settings):
        found = [
            *runtimes.home(name).glob("lib/**/opcache.so"),
            *in_debian(name, "usr/**/opcache.so"),
        ]
        command += [f"-dzend_extension={path}" for path in found]
    return command + [f"-d{each}" for each in settings]


def ruby(name):
    folders = ["usr/lib/ruby/[0-9]*", "usr/lib/*/ruby/[0-9]*", "usr/lib/ruby/vendor_ruby"]
    folders += [f"usr/{kind}/rubygems-integration/*/gems/*/lib" for kind in ("lib", "share")]
    folders += [
        "usr/lib/*/rubygems-integration/*/extensions/*/*/*",
        "usr/lib/ruby/gems/*/gems/*/lib",
    ]
    folders += ["usr/lib/*/rubygems-integration/*/gems/*/lib", "usr/lib/*/ruby/vendor_ruby/*"]
    path = ":".join(in_debian(name, *folders))
    return ["env", f"RUBYLIB={path}", runtimes.program(name, "ruby"), "--disable-gems"]


def perl(name):
    folders = in_debian(name, "usr/lib/*/perl-base", "usr/lib/*/perl/5.??", "usr/share/perl/5.??")
    return ["env", f"PERL5LIB={':'.join(folders)}", runtimes.program(name, "perl")]


def dotnet(name):
    return ["env", *DOTNET_SETTINGS, runtimes.home(name) / "lib/dotnet/dotnet"]


def csharp_compiler(name, framework="Microsoft.NETCore.App"):
    """The SDK's own command would ask a registry for packages."""
    home = runtimes.home(name) / "lib/dotnet"
    packs = {"Microsoft.NETCore.App", framework}
    references = [
        f"-r:{path}" for pack in packs for path in home.glob(f"packs/{pack}.Ref/*/ref/*/*.dll")
    ]
    (compiler,) = home.glob("sdk/*/Roslyn/bincore/csc.dll")
    return [*dotnet(name), compiler, "-nologo", "-optimize", "-debug:portable", *references]


@functools.cache
def assembly(name, source=CSHARP, framework="Microsoft.NETCore.App"):
    output = pathlib.Path(SCRATCH.name, name, source.stem, f"{source.stem}.dll")
    output.parent.mkdir(parents=True)
    subprocess.run([*csharp_compiler(name, framework), f"-out:{output}", source], check=True)
    version = min(runtimes.home(name).glob(f"lib/dotnet/shared/{framework}/*")).name
    options = {"runtimeOptions": {"framework": {"name": framework, "version": version}}}
    output.with_suffix(".runtimeconfig.json").write_text(json.dumps(options))
    return output


def erlang(name):
    """What the `erl` script would run, which in an unpacked package has the wrong root."""
    launcher = max(runtimes.home(name).glob("**/lib/erlang/erts-*/bin/erlexec"))
    places = [f"ROOTDIR={launcher.parents[2]}", f"BINDIR={launcher.parent}", "EMU=beam", "HOME=/"]
    return ["env", *places, launcher, "-noshell"]


@functools.cache
def erlang_cart(name):
    folder = pathlib.Path(SCRATCH.name, name)
    folder.mkdir()
    code = f'{{ok, _}} = compile:file("{ERLANG}", [{{outdir, "{folder}"}}]), halt().'
    subprocess.run([*erlang(name), "-eval", code], check=True)
    return [*erlang(name), "-pa", folder, "-run", "cart", "main"]


def cart_command(name):
    """It takes a mode, and then seconds with a decimal point."""
    return {
        "php": lambda: [*php(name), PHP],
        "ruby": lambda: [*ruby(name), RUBY],
        "perl": lambda: [*perl(name), PERL],
        "dotnet": lambda: [*dotnet(name), assembly(name)],
        "erlang": lambda: erlang_cart(name),
    }[name.partition("-")[0]]()


def only(profile, is_kept):
    """The process's name and any mark of a broken stack stay too."""
    result = Profile({})
    for stack, count in profile.stacks.items():
        kept = (f for f in stack[1:] if is_kept(f) or f.startswith(("[trunc", "[incomplete")))
        result.stacks[(stack[0], *kept)] += count
    return Profile(result.stacks)


def record_with_lines(source, *arguments):
    """A frame in `source` is followed by " at " and the words of the comment that ends its line."""
    with tempfile.TemporaryDirectory() as folder:
        output = pathlib.Path(folder, "out.pb.gz")
        done = wick("record", "--rate", RATE, "-o", output, *arguments)
        assert output.exists(), done.stderr
        samples = samples_in(output.read_bytes())
    marks = [re.split("(?:#|//|%) at |$", line)[1] for line in source.read_text().splitlines()]

    def spell(name, file, line):
        return f"{name} at {marks[line - 1]}" if file == str(source) else name

    result = Profile({})
    for frames, nanoseconds in samples:
        result.stacks[tuple(spell(*each) for each in frames)] += round(nanoseconds * RATE / 1e9)
    return Profile(result.stacks)


if __name__ == "__main__":
    # For the fuzzer, which starts a known chain by this command.
    command = [str(word) for word in [*cart_command(sys.argv[1]), *sys.argv[2:]]]
    os.execvp(command[0], command)
