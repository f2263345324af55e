"""Whole stacks through C, C++ and Rust, however they were built."""

import subprocess

import pytest

from e2e.builds import toolchains
from e2e.rig import is_whole, profile_of, record

BUILDS = {
    "gcc": ("gcc",),
    "clang": ("clang-19",),
    "not-pie": ("gcc", "-no-pie"),
    "static": ("gcc", "-static"),
    "static-pie": ("gcc", "-static-pie"),
    "musl": ("musl-gcc",),
    "musl-static": ("musl-gcc", "-static"),
    "frame-pointers-only": ("gcc", "-fno-asynchronous-unwind-tables", "-fno-omit-frame-pointer"),
    "no-unwind-tables": ("gcc", "-fno-asynchronous-unwind-tables"),
}


@pytest.mark.parametrize("way", BUILDS)
def test_stacks_are_whole_through_libc_on_both_threads(build, way):
    compiler, *flags = BUILDS[way]
    profile = profile_of(build.native("split.c", *flags, compiler=compiler))
    profile.require(0.99, "split", "...", "serve", "...", "compare", "...", "spin")
    assert 0.1 < profile.share("split", "_start", "...", "main", "serve") < 0.9


@pytest.mark.parametrize("flags", [(), ("-fno-asynchronous-unwind-tables",)])
@pytest.mark.parametrize("compiler", ["gcc", "musl-gcc"])
def test_a_stripped_static_program_is_whole_and_borrows_no_name(build, compiler, flags):
    profile = profile_of(build.native("split.c", "-static", "-s", *flags, compiler=compiler))
    profile.require(0.99)
    names = {name for stack in profile.stacks for name in stack[1:] if not name.endswith(" [k]")}
    assert all(name.startswith(("split+0x", "[incomplete")) for name in names)


def test_a_stripped_function_is_one_frame(build):
    symbols = subprocess.check_output(["nm", build.native("split.c")], text=True)
    start = {line.split()[-1]: line.split()[0].lstrip("0") for line in symbols.splitlines()}
    profile = profile_of(build.native("split.c", "-s"))
    profile.require(0.99, f"split+0x{start['compare']}", "...", f"split+0x{start['spin']}")


@pytest.mark.parametrize("compiler", ["gcc", "musl-gcc"])
@pytest.mark.parametrize("kind", ["signal", "signal-stack"])
def test_a_signal_handler_leads_back_to_what_it_interrupted(build, kind, compiler):
    profile = profile_of(build.native("frames.c", compiler=compiler), kind)
    profile.through("on_signal").require(
        0.97, "main", "take_signals", "interrupted", "...", "on_signal"
    )


@pytest.mark.parametrize(
    "kind, chain",
    [
        ("signal-storm", ["main", "raise_signals"]),
        ("realigned", ["main", "large_frame", "realigned", "spin"]),
        ("main-exits", ["outlive_main", "descend", "spin"]),
        ("threads", []),
    ],
)
def test_unusual_frames(build, kind, chain):
    profile_of(build.native("frames.c"), kind, seconds=1.5).require(0.98, *chain)


@pytest.mark.parametrize("flags", [(), ("-fcf-protection", "-Wl,-z,ibtplt"), ("-fuse-ld=gold",)])
def test_the_plt(build, flags):
    profile = profile_of(build.native("frames.c", *flags), "plt")
    profile.require(0.99, "main", "call_library")
    assert profile.share("call_library", "rand_r") > 0


@pytest.mark.parametrize("compiler", ["gcc", "musl-gcc"])
def test_the_vdso(build, compiler):
    profile = profile_of(build.native("frames.c", compiler=compiler), "vdso")
    profile.require(0.99, "main", "read_clock")
    assert profile.where(lambda stack: "vdso" in stack[-1]).total > 0.1 * profile.total


def test_a_system_call_has_both_halves(build):
    profile = profile_of(build.native("frames.c"), "syscall")
    profile.require(0.8, "main", "read_zeros", "read", "...", "do_syscall_64 [k]")
    assert profile.share("read", "...", "vfs_read [k]") > 0.3


def test_a_coroutine_is_rooted_at_its_own_stack(build):
    profile_of(build.native("coroutine.c")).require(0.99, "task", "spin")


def test_a_stack_of_950_frames_is_whole(build):
    profile = profile_of(build.native("frames.c"), "deep", 950)
    profile.require(0.99, "main", *["descend"] * 950, "spin")


def test_a_deeper_stack_keeps_its_leaf_and_is_marked(build):
    profile = profile_of(build.native("frames.c"), "deep", 5000)
    assert profile.share("frames", "[truncated]", "descend", "...", "spin") > 0.99
    assert max(map(len, profile.stacks)) == 1000


def test_a_fibre_is_rooted_where_it_began(build):
    program = build.native("fibre.cpp", "-lboost_context", compiler="g++")
    profile_of(program, seconds=0.3).require(0.99, "fibre", "make_fcontext", "...", "spin")


@pytest.mark.parametrize("part", [[], ["middle"]], ids=str)
@pytest.mark.parametrize("flags", [[], ["-no-pie"], ["-Wl,-z,max-page-size=0x200000"]], ids=str)
def test_code_that_was_moved_to_anonymous_memory(build, flags, part):
    profile = profile_of(build.native("moved.c", *flags), *part, seconds=0.3)
    profile.require(0.99, "_start", "...", "main", "serve", "spin")


@pytest.mark.parametrize("way", [[], ["frameless"]], ids=str)
def test_generated_code_is_crossed(build, way):
    profile_of(build.native("generated.c"), *way).require(0.99, "main", "[anonymous]", "spin")


def test_a_stack_that_cannot_be_finished_is_counted_and_marked(build):
    profile = profile_of(build.native("generated.c"), "lost")
    assert profile.share("generated", "[incomplete: no unwind information]", "[anonymous]") > 0.99
    assert profile.where(is_whole).total == 0


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_cpp_names_inlines_and_exceptions(build, compiler):
    profile = profile_of(build.native("table.cpp", "-g", compiler=compiler))
    profile.require(0.99, "main")
    assert profile.share("main", "db::Table::scan", "db::Table::match", "burn") > 0.1
    assert profile.share("main", "db::Table::reject", "__cxa_throw") > 0.02


@pytest.mark.parametrize("rustc", toolchains("rustc"))
@pytest.mark.parametrize("flags", [(), ("-g",), ("-g", "-Csymbol-mangling-version=v0")])
def test_rust(build, rustc, flags):
    profile = profile_of(build.rust(rustc, *flags))
    profile.require(0.99, "orders::trade")
    assert profile.share("orders::trade", "orders::orders::Book::fill") > 0.5


def test_lazy_binding_is_crossed(build):
    program = build.native("frames.c", "-Wl,-z,lazy")
    profile = record("--", "env", "LD_BIND_NOT=1", "timeout", "1", program, "plt").of("frames")
    profile.through("_dl_fixup").require(0.99, "main", "call_library", "...", "_dl_fixup")
