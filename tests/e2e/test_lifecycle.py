"""Processes and files that do not stay put."""

import os
import random
import shutil
import subprocess
import sys

from e2e.rig import NEW_NAMESPACE, profile_of, record, running


def test_the_first_samples_of_a_process_are_whole(build):
    record("--", build.job("first"), 100).of("first").require(0.97, "_start", "...", "main")


def test_exec_changes_the_names_at_the_same_addresses(build):
    before, after = build.job("before", "-no-pie"), build.job("after", "-no-pie")
    profile = record("--", before, 300, after, 300)
    profile.of("before").require(0.97, "main", "run", "before")
    profile.of("after").require(0.97, "main", "run", "after")


def test_a_library_loaded_where_another_was_has_its_own_names(build):
    libraries = [build.job(name, "-shared", "-fPIC") for name in ("one", "two")]
    profile = record("--", build.native("plugins.c"), *libraries)
    profile.through("one").require(1, "main", "use_first", "run", "one")
    profile.through("two").require(1, "main", "use_second", "run", "two")


def test_a_reused_pid_is_another_process(build):
    reuse = "echo 499 > /proc/sys/kernel/ns_last_pid; {} 100"
    names = ["odd", "even"]
    script = "; ".join(reuse.format(build.job(name, "-no-pie")) for name in names * 2)
    profile = record("--", "sh", "-c", script, prefix=NEW_NAMESPACE)
    for name in names:
        profile.of(name).require(0.95, "main", "run", name)


def test_a_binary_that_is_replaced_while_it_runs_keeps_its_names(build, tmp_path):
    path = shutil.copy(build.job("old"), tmp_path / "service")
    with running(path, 60000) as process:
        os.replace(shutil.copy(build.job("new"), tmp_path / "next"), path)
        record("--pid", process.pid, "--duration", "500ms").require(0.99, "main", "run", "old")


def test_a_binary_that_is_rewritten_in_place_lends_no_name_to_the_old_one(build, tmp_path):
    steps = [f"cat {build.job(name)} > service; ./service 300" for name in ("old", "new")]
    (tmp_path / "service").touch(0o755)
    profile = record("--", "sh", "-c", "; ".join(steps), cwd=tmp_path).of("service")
    assert 0.3 < profile.share("main", "run", "new") < 0.7


def test_brief_programs_that_are_deleted_at_once_keep_their_names(build, tmp_path):
    script = f"for i in $(seq 40); do cp {build.job('brief')} job; ./job 20; rm job; done"
    record("--", "sh", "-c", script, cwd=tmp_path).of("job").require(0.9, "main", "run", "brief")


def test_a_process_in_its_own_root_on_an_overlay(build, tmp_path):
    for name in ("lower/usr/lib/debug/bin", "lower/bin", "upper", "work", "root"):
        (tmp_path / name).mkdir(parents=True)
    program, debug = tmp_path / "lower/bin/app", tmp_path / "lower/usr/lib/debug/bin/app.debug"
    shutil.copy(build.job("inside", "-static", "-g"), program)
    subprocess.run(["objcopy", "--only-keep-debug", program, debug], check=True)
    subprocess.run(["objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program], check=True)
    script = (
        "mount -t overlay overlay -o lowerdir=lower,upperdir=upper,workdir=work root"
        " && exec chroot root /bin/app 500"
    )
    profile = record("--", *NEW_NAMESPACE, "sh", "-c", script, cwd=tmp_path)
    profile.of("app").require(0.97, "main", "run", "inside")


def test_a_process_with_too_many_mappings_to_send(build):
    script = (
        "import ctypes, mmap, sys\n"
        "held = [mmap.mmap(-1, 4096) for _ in range(3000)]\n"
        "ctypes.CDLL(sys.argv[1]).run(60000)"
    )
    library = build.job("crowded", "-shared", "-fPIC")
    profile = profile_of(sys.executable, "-c", script, library).through("crowded")
    profile.require(0.99, "_start", "...", "run", "crowded")


def test_a_damaged_binary_costs_only_its_own_names(build, tmp_path):
    original = build.job("damaged", "-g").read_bytes()
    generator = random.Random(7)
    commands = []
    for number in range(12):
        data = bytearray(original)
        # From the end of what is loaded: debug data, symbols and section headers.
        for _ in range(200):
            data[generator.randrange(len(data) - 6000, len(data))] = generator.randrange(256)
        path = tmp_path / f"bad{number}"
        path.write_bytes(data)
        path.chmod(0o755)
        commands.append(f"{path} 30")
    os.truncate(tmp_path / "bad0", 1 << 36)
    commands += [f"truncate -s 100 {tmp_path}/bad1", f"{build.job('sound')} 300"]
    profile = record("--", "sh", "-c", "; ".join(commands))
    profile.of("sound").require(0.97, "main", "run", "sound")
    assert all(profile.of(f"bad{number}").total > 0 for number in range(12))


def test_a_stopped_agent_finishes_the_walk_of_a_process_that_has_gone(build):
    program = build.job("gone")
    script = f"kill -STOP $PPID; {program} 15; kill -CONT $PPID"
    profile = record("--", "sh", "-c", script)
    assert profile.of("gone").share("_start", "...", "main", "run", "gone") > 0.7
