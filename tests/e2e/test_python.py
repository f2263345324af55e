"""Python frames, in call order with the native ones, in every supported version."""

import json
import pathlib
import re
import shutil
import struct
import subprocess

import pytest

from e2e import runtimes
from e2e.builds import patch_export
from e2e.languages import record_with_lines
from e2e.python_programs import CART, FOLDER, PYTHONS, interpreter, python_only
from e2e.rig import NEW_NAMESPACE, RATE, UNREAD, Profile, record, running, wait_for_cpu, wick


@pytest.fixture(params=PYTHONS)
def version(request):
    return request.param


def cart(*names):
    return [name if name == "..." else f"{name} (cart.py)" for name in names]


def run(version, mode, seconds=0.5):
    return record("--", interpreter(version), CART, mode, seconds)


def require_named(profile, least, *chain):
    """Of the samples at work in cart.py, whatever else they have been called."""
    python_only(profile.through(*cart("repeat"))).require(least, *cart(*chain))


def test_the_chain_its_lines_and_its_split(version):
    profile = record_with_lines(CART, "--", interpreter(version), CART, "split", 1.5)
    profile.require(0.99)
    profile = profile.through("split (cart.py) at split")
    profile.require(0.99, "_start", "...", "Py_BytesMain", "...", "<module> (cart.py) at main")
    profile = python_only(profile)
    for caller, line, expected in [("heavy", "first", 0.7), ("light", "second", 0.3)]:
        chain = ["<module> (cart.py) at main", "split (cart.py) at split", "repeat (cart.py) at "]
        chain += [f"checkout (cart.py) at {line}", f"{caller} (cart.py) at {caller}"]
        share = sum(profile.share(*chain, f"Cart.total (cart.py) at {n}") for n in ("loop", "sum"))
        print(f"\n{version}: {caller} has {share:.1%} of {profile.total} samples")
        assert abs(share - expected) < 0.05, repr(profile)
    assert profile.share("Cart.total (cart.py) at sum") > 0.5


def test_qualified_names_between_native_frames(version):
    profile = run(version, "names")
    wrapper = "wrapper" if version[7:] in ("3.8", "3.9", "3.10") else "logged.<locals>.wrapper"
    chain = ["repeat", "Größe.__init__", wrapper, "Größe.合计", "𠮷", "Cart.tax", "Cart.total"]
    require_named(profile, 0.95, "<module>", "names", *chain)
    # sorted() calls its key from C.
    assert profile.share(*cart("Größe.合计", "𠮷")) == 0
    assert profile.where(lambda stack: "_PyEval_EvalFrameDefault" in str(stack)).total < 10


def test_generators_and_coroutines(version):
    require_named(run(version, "generators"), 0.95, "repeat", "receipt", "prices", "Cart.total")
    tasks = python_only(run(version, "tasks")).through(*cart("Cart.total"))
    loop = "Handle._run (events.py)"
    tasks.require(0.99, *cart("tasks"), "...", loop, *cart("handle", "price", "Cart.total"))


def test_threads_with_and_without_the_gil(version):
    profile = run(version, "threads", 0.8)
    thread = ["Thread._bootstrap_inner (threading.py)", "Thread.run (threading.py)"]
    python_only(profile.through(*cart("checkout"))).require(0.99, *thread, *cart("split"))
    # That build has no OpenSSL.
    if "musl" not in version:
        digests = profile.through("PKCS5_PBKDF2_HMAC")
        python_only(digests).require(0.99, *thread, *cart("digest"))
        digests.require(0.99, *cart("repeat", "..."), "PKCS5_PBKDF2_HMAC")


def test_forked_workers(version):
    require_named(run(version, "workers"), 0.95, "workers", "child", "repeat", "light")


def test_a_subinterpreter_follows_the_frames_that_entered_it(version):
    profile = python_only(run(version, "nested"))
    chain = cart("<module>", "nested", "...", "split", "repeat", "checkout")
    profile.through(*cart("checkout")).require(0.98, *chain)


def test_a_stack_that_is_too_deep_keeps_its_leaf_and_is_marked(version):
    profile = python_only(run(version, "deep")).through(*cart("checkout"))
    assert profile.total > 20
    assert profile.share("[truncated]", "...", *cart("descend", "split", "repeat")) > 0.95


def test_code_at_a_reused_address_never_takes_another_name(version):
    profile = python_only(run(version, "churn"))
    named = 0
    for stack, count in profile.stacks.items():
        for caller, callee in zip(stack, stack[1:]):
            if "_made" in callee and not callee.startswith("<module>"):
                letter = "e" if "even" in caller else "o"
                assert callee == f"{letter}_made (<{letter}_made>)"
                named += count
    assert named > 20


def test_scripts_that_live_200_ms(version, tmp_path):
    # The first run shows the interpreter to the agent, which a resident one has long since seen.
    (tmp_path / "first").symlink_to(interpreter(version))
    script = f"for i in 1 2 3 4; do {interpreter(version)} {CART} split 0.18 wall; done"
    profile = python_only(record("--", "sh", "-c", f"{tmp_path}/first {CART} split 0.3; {script}"))
    profile = profile.where(lambda stack: len(stack) > 1 and stack[0] != "first")
    unnamed = profile.share("[python]")
    print(f"\n{version}: {1 - unnamed:.1%} of {profile.total} samples are wholly named")
    assert unnamed < 0.05
    require_named(profile, 0.98, "<module>", "split", "repeat")
    require_named(
        profile.through(*cart("checkout")), 0.98, "<module>", "split", "repeat", "checkout"
    )


def test_under_another_name_in_a_container(version, tmp_path):
    home = "/usr" if version == "debian" else runtimes.home(version)
    for name in ("usr", "runtime", "app"):
        (tmp_path / name).mkdir()
    for name in ("lib", "lib64"):
        (tmp_path / name).symlink_to(f"usr/{name}")
    shutil.copy(CART, tmp_path / "app")
    shutil.copy(interpreter(version), tmp_path / "app/service")
    script = (
        f"mount --bind -o ro /usr usr && mount --bind -o ro {home} runtime && PYTHONHOME=/runtime"
        " exec chroot --userspec=65534:65534 . /app/service /app/cart.py split 0.5"
    )
    tmp_path.chmod(0o755)
    profile = record("--", *NEW_NAMESPACE, "--net", "sh", "-c", script, cwd=tmp_path)
    profile.of("service").require(0.98)
    # Some of the time is the callers' own.
    require_named(profile, 0.98, "<module>", "split", "repeat")
    require_named(profile.through(*cart("Cart.total")), 0.98, "checkout", "...", "Cart.total")


# The others come without the library.
@pytest.mark.parametrize("version", [each for each in PYTHONS if not re.search("15|musl", each)])
def test_a_library_embedded_in_another_program(version, tmp_path):
    host = tmp_path / "host"
    subprocess.run(["gcc", "-O2", FOLDER / "host.c", "-o", host], check=True)
    home = "/usr" if version == "debian" else runtimes.home(version)
    library = "libpython3.11.so.1.0"
    if version != "debian":
        library = home / f"lib/libpython{version.partition('-')[2]}.so.1.0"
    code = f"import sys; sys.argv = ['', '', '0.6']; sys.path[:0] = ['{FOLDER}']; import cart; "
    environment = {"PYTHONHOME": str(home), "PYTHONDONTWRITEBYTECODE": "1"}
    profile = record("--", host, library, code + "cart.threads()", env=environment)
    require_named(profile.through("PKCS5_PBKDF2_HMAC"), 0.99, "digest", "repeat")
    profile = record("--", host, library, code + "cart.split()", env=environment)
    chain = ["run_plugin", "...", "<module> (<string>)", "...", *cart("split", "...", "repeat")]
    profile.through(*cart("checkout")).require(0.99, *chain)


@pytest.mark.parametrize(
    "arguments, service",
    [
        ((CART,), "cart"),
        (("-X", "utf8", "-Wignore", "-Bm", "cart"), "cart"),
        (("-Bc", "import cart; cart.split()"), "python3"),
    ],
)
def test_a_service_is_named_after_its_script_or_module(tmp_path, arguments, service):
    command = ["/usr/bin/python3", *arguments, "split", 0.3]
    agent = ["agent", "--rate", RATE, "--state-dir", tmp_path, "--", *command]
    assert wick(*agent, cwd=FOLDER).returncode == 0
    found = wick("get", service, "--label", "runtime=python", "--state-dir", tmp_path, "--json")
    assert "Cart.total (cart.py)" in [
        row["name"] for row in json.loads(found.stdout)["data"]["top"]
    ]


def test_a_python_that_does_not_describe_itself_is_marked_and_says_so_once(build, tmp_path):
    source = tmp_path / "future.c"
    source.write_text(
        "const unsigned long Py_Version = 0x036300f0;"
        "void Py_GetVersion(void) {} void PyEval_EvalFrameEx(void) {}"
    )
    program = build.job("future", "-rdynamic", source)
    output = tmp_path / "out.folded"
    done = wick("record", "-o", output, "--", "sh", "-c", f"{program} 300; {program} 300")
    assert done.stderr.count("this Python 3.99 does not describe its state") == 1
    assert Profile.parse(output.read_text()).share(UNREAD, "...", "main", "run", "future") > 0.8


@pytest.fixture
def unseen(tmp_path):
    """The newest Python, passed off as a later one."""
    copy = shutil.copy(interpreter(PYTHONS[-1]), tmp_path / "python3")
    patch_export(copy, "Py_Version", lambda data: data[:2] + bytes([99]))
    return copy


def record_unseen(python):
    home = {"PYTHONHOME": str(runtimes.home(PYTHONS[-1]))}
    return record("--", python, CART, "split", 0.6, env=home)


def test_an_unseen_release_is_read_once_its_process_agrees(unseen):
    require_named(record_unseen(unseen), 0.98, "<module>", "split", "repeat")


def test_an_unseen_release_that_its_process_contradicts_gets_no_names(unseen):
    def misplace_bytecode(table):
        words = list(struct.unpack_from("128Q", table))
        filename = next(i for i in range(40, 100) if words[i + 2] == words[i] + 16 > 100)
        words[filename + 8] += 4096
        return struct.pack("128Q", *words)

    patch_export(unseen, "_PyRuntime", misplace_bytecode)
    profile = record_unseen(unseen)
    assert profile.share(UNREAD) > 0.8 and profile.share(*cart("repeat")) == 0


@pytest.mark.parametrize("setting", ["PYTHON_JIT", "PYTHONPERFSUPPORT"])
def test_generated_code_changes_no_stack(version, setting):
    with running(interpreter(version), CART, "split", env={setting: "1"}) as process:
        wait_for_cpu(process.pid, 0.3)
        profile = record("--pid", process.pid, "--duration", "0.7s")
    pathlib.Path(f"/tmp/perf-{process.pid}.map").unlink(missing_ok=True)
    profile.require(0.99, "_start", "...", "Py_BytesMain")
    require_named(profile, 0.99, "<module>", "split", "repeat")
    assert profile.share(*cart("repeat")) > 0.8
    assert profile.share("[anonymous]") < 0.01
    work = python_only(profile).through(*cart("Cart.total"))
    assert {stack[-2:] for stack in work.stacks} == {
        tuple(cart(caller, "Cart.total")) for caller in ("heavy", "light")
    }


def test_a_greenlet_is_rooted_where_it_began():
    profile = record("--", runtimes.program("servers", "python"), CART, "greenlets", 1.2)
    work = profile.through(*cart("Cart.total"))
    work.require(0.99, "python", "greenlet::UserGreenlet::inner_bootstrap")
    assert {stack[1:3] for stack in python_only(work).stacks} == {
        tuple(cart("take_turns", caller)) for caller in ("heavy", "light")
    }
