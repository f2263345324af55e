"""Real programs in PHP, Ruby, Perl, .NET and Elixir, under load.

Each takes a function that starts a command, and a folder. It returns the process to profile.
"""

import os
import sys

from e2e import runtimes
from e2e.builds import WORKLOADS
from e2e.languages import assembly, csharp_compiler, dotnet, in_debian, perl, php, ruby
from e2e.rig import wait_for
from e2e.services import free_port, wait_for_port

PHP, RUBY, PERL = "php-8.4", "ruby-3.3-debian", "perl-5.40"
AGAIN_AND_AGAIN = ["sh", "-c", 'while "$@"; do :; done', "sh"]


def start_fpm(start, folder, *settings, pools=("www",), **options):
    """Each pool listens on a socket of its name in the folder."""
    text = f"[global]\nerror_log = {folder}/fpm.log\n"
    for pool in pools:
        text += f"[{pool}]\nlisten = {folder}/{pool}\n"
        text += "pm = static\npm.max_children = 2\nclear_env = no\n"
    (folder / "fpm.conf").write_text(text)
    command = php(PHP, *settings, program="php-fpm")
    master = start(*command, "-F", "-R", "-y", folder / "fpm.conf", **options)
    wait_for(lambda: (folder / pools[-1]).exists(), "php-fpm")
    return master


def ask_fpm(start, socket, script, *query):
    start(sys.executable, WORKLOADS / "php/fastcgi.py", socket, script, *query)


def twig(start, folder, *settings, **options):
    extensions = in_debian(
        PHP, *(f"usr/lib/php/*/{each}.so" for each in ("ctype", "mbstring", "excimer"))
    )
    settings += (f"include_path={in_debian(PHP, 'usr/share/php')[0]}",)
    master = start_fpm(
        start, folder, *settings, *(f"extension={each}" for each in extensions), **options
    )
    ask_fpm(start, folder / "www", WORKLOADS / "php/shop.php")
    return master


def twig_with_opcache(start, folder):
    return twig(start, folder, "opcache.jit=tracing", "opcache.jit_buffer_size=32M")


def load(start, port):
    wait_for_port(port)
    start("wrk", "-t1", "-c1", "-d1000m", f"http://127.0.0.1:{port}/")


def start_puma(start, port, workers):
    (puma,) = in_debian(RUBY, "usr/lib/*/rubygems-integration/*/gems/puma-*/bin/puma")
    flags = ["-w", workers, "-t", "2:2", "-b", f"tcp://127.0.0.1:{port}"]
    master = start(*ruby(RUBY), "-rrubygems", puma, *flags, cwd=WORKLOADS / "ruby")
    wait_for_port(port)
    return master


def sinatra(start, folder, port=None, workers=2):
    port = port or free_port()
    master = start_puma(start, port, workers)
    load(start, port)
    return master


def pod2man(start, folder):
    """Each run takes about a second."""
    (tool,) = in_debian(PERL, "usr/bin/pod2man")
    pages = in_debian(
        PERL, "usr/share/perl/5.??/Pod/**/*.p[mo]*", "usr/share/perl/5.??/Test2/**/*.pm"
    )
    (folder / "all.pod").write_bytes(b"\n".join(open(each, "rb").read() for each in pages))
    return start(*AGAIN_AND_AGAIN, *perl(PERL), tool, "--errors=none", folder / "all.pod")


def csc(start, folder):
    """Each run takes a few seconds, in precompiled code at first."""
    source = (WORKLOADS / "dotnet/Cart.cs").read_text()
    for number in range(600):
        (folder / f"{number}.cs").write_text(
            source.replace("namespace Shop", f"namespace Shop{number}")
        )
    flags = ["-target:library", "-parallel-", f"-out:{folder}/out.dll", f"-recurse:{folder}/*.cs"]
    return start(*AGAIN_AND_AGAIN, *csharp_compiler("dotnet-sdk-10"), *flags)


def aspnet(start, folder):
    port = free_port()
    service = assembly("apps-dotnet", WORKLOADS / "dotnet/Service.cs", "Microsoft.AspNetCore.App")
    server = start(*dotnet("apps-dotnet"), service, port, cwd=folder)
    load(start, port)
    return server


def elixir(start, folder):
    programs = runtimes.home("apps-elixir") / "bin"
    path = f"PATH={programs}:{os.environ['PATH']}"
    return start("env", path, "LC_ALL=C.UTF-8", programs / "elixir", WORKLOADS / "beam/compile.exs")


PROGRAMS = [twig, twig_with_opcache, sinatra, pod2man, csc, aspnet, elixir]
