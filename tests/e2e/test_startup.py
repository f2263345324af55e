"""What Wick says when it cannot sample, and how it treats the command that it runs."""

import shutil
import signal
import subprocess

import pytest

from e2e.rig import WICK, Profile, running, wait_for, wait_for_cpu, wick

WITHOUT_BTF = (
    *("unshare", "--mount", "sh", "-c"),
    *('mount -t tmpfs none /sys/kernel/btf && exec "$@"', "sh"),
)


def only_message(done):
    assert (done.returncode, done.stdout) == (1, "")
    assert len(done.stderr.splitlines()) == 1, done.stderr
    return done.stderr


@pytest.mark.parametrize("command", ["agent", "record"])
def test_without_privileges(command, public_folder):
    copy = shutil.copy(WICK, public_folder)
    done = subprocess.run([copy, command, "--", "true"], user=65534, capture_output=True, text=True)
    message = only_message(done)
    assert "CAP_BPF" in message and "CAP_PERFMON" in message and "sudo" in message


def test_as_root_of_a_user_namespace():
    done = wick("record", "--", "true", prefix=("unshare", "--user", "--map-root-user"))
    assert "host's user namespace" in only_message(done)


def test_with_capabilities_instead_of_root(build, public_folder):
    granted = "+bpf,+perfmon,+sys_ptrace,+dac_read_search,+checkpoint_restore,+syslog"
    granted += ",+sys_admin" * (int(open("/proc/sys/kernel/perf_event_paranoid").read()) > 2)
    user = ["--reuid=65534", "--regid=65534", "--clear-groups"]
    prefix = ["setpriv", *user, f"--inh-caps={granted}", f"--ambient-caps={granted}"]
    with running(build.job("roots"), 600000) as job:
        done = wick("record", "--pid", job.pid, "--duration", "500ms", prefix=prefix)
    assert done.returncode == 0 and "roots" in done.stdout, done.stderr


@pytest.mark.parametrize("command", ["agent", "record"])
def test_without_btf(command):
    message = only_message(wick(command, "--", "true", prefix=WITHOUT_BTF))
    assert "CONFIG_DEBUG_INFO_BTF" in message and "--btf" in message


def test_with_btf_from_a_file(build, tmp_path):
    btf = shutil.copy("/sys/kernel/btf/vmlinux", tmp_path)
    done = wick("record", "--btf", btf, "--", build.job("typed"), 300, prefix=WITHOUT_BTF)
    assert done.returncode == 0 and "typed" in done.stdout, done.stderr


def test_with_the_proc_of_another_namespace():
    done = wick("record", "--", "true", prefix=("unshare", "--pid", "--fork"))
    assert "--mount-proc" in only_message(done)


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 7", 7), ("kill -9 $$", 137)])
def test_the_commands_status_is_passed_on(script, status, tmp_path):
    assert wick("record", "--", "sh", "-c", script).returncode == status
    assert wick("agent", "--state-dir", tmp_path, "--", "sh", "-c", script).returncode == status


def test_the_command_inherits_nothing_of_wicks(tmp_path):
    script = "ls /proc/$$/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status; ulimit -n"
    alone = subprocess.run(["sh", "-c", script], capture_output=True, text=True).stdout
    assert wick("agent", "--state-dir", tmp_path, "--", "sh", "-c", script).stdout == alone


def test_the_command_does_not_run_if_wick_cannot(tmp_path):
    done = wick("record", "-o", tmp_path / "no/out.folded", "--", "touch", tmp_path / "ran")
    assert done.returncode == 2 and not (tmp_path / "ran").exists()


def test_a_duration_ends_the_sampling_and_leaves_the_command_alone(build, tmp_path):
    output = tmp_path / "out.folded"
    script = f"until [ -s {output} ]; do {build.job('early')} 20; done; exit 5"
    done = wick("record", "--duration", "500ms", "-o", output, "--", "sh", "-c", script)
    assert done.returncode == 5 and "early" in output.read_text()


def test_ctrl_c_writes_what_was_recorded(build, tmp_path):
    output = tmp_path / "out.folded"
    with running(build.job("ongoing"), 600000) as job:
        command = [WICK, "record", "--rate", 997, "--pid", job.pid, "-o", output]
        with running(*command, stderr=subprocess.PIPE) as recorder:
            assert b"until Ctrl-C" in recorder.stderr.readline()
            wait_for_cpu(job.pid, 0.3)
            recorder.send_signal(signal.SIGINT)
            assert recorder.wait(60) == 0
        assert job.poll() is None
    Profile.parse(output.read_text()).require(0.97, "main", "run", "ongoing")


def test_an_idle_scope_is_no_data():
    with running("sleep", 600) as idle:
        wait_for(lambda: "\tS" in open(f"/proc/{idle.pid}/status").read(), "sleep")
        done = wick("record", "--pid", idle.pid, "--duration", "100ms")
    assert done.returncode == 3 and "no samples" in done.stderr
