"""Real programs in PHP, Ruby, Perl, .NET and Elixir. CI runs only the two servers from Debian."""

import time

import pytest

from e2e import runtimes
from e2e.language_programs import PROGRAMS, sinatra, twig_with_opcache
from e2e.rig import record

UNNAMED = {"[php]", "[ruby]", "[perl]", "[dotnet]", "[beam]", "[anonymous]"}
# What each one's stacks show, if it is really at work.
BUSY_IN = {
    "twig": "Twig\\Environment::render (Environment.php)",
    "twig_with_opcache": "Twig\\Environment::render (Environment.php)",
    "sinatra": "Sinatra::Base#call (base.rb)",
    "pod2man": "Pod::Simple::parse_file (Simple.pm)",
    "csc": "Microsoft.CodeAnalysis.CommonCompiler.Run",
    "aspnet": "System.Threading.ThreadPoolWorkQueue.Dispatch",
    "elixir": "compile:internal_comp/5",
}
SECONDS = 8 if runtimes.ALL else 2


@pytest.mark.parametrize("program", PROGRAMS if runtimes.ALL else [twig_with_opcache, sinatra])
def test_stacks_are_whole_and_named(program, start, tmp_path):
    process = program(start, tmp_path)
    time.sleep(SECONDS / 4)
    profile = record("--pid", process.pid, "--duration", f"{SECONDS}s", rate=499)
    unnamed = profile.where(lambda stack: UNNAMED & set(stack) or ".dll+0x" in ";".join(stack))
    whole, named = profile.whole_share(), 1 - unnamed.total / profile.total
    print(
        f"\n{program.__name__}: of {profile.total} stacks {whole:.2%} are whole, {named:.2%} named"
    )
    profile.require(0.98)
    assert named >= 0.98, unnamed
    assert profile.share(BUSY_IN[program.__name__]) > 0.2, profile
