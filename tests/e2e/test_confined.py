"""An agent that is given CAP_SYS_ADMIN for Debian's kernels does not keep it."""

import pathlib
import signal

import pytest

from e2e.rig import WICK, Profile, running, wait_for, wait_for_cpu

GRANTED = "+bpf,+perfmon,+sys_ptrace,+dac_read_search,+checkpoint_restore,+syslog,+sys_admin"
ADMIN = 1 << 21


def permitted(task):
    status = dict(line.split(":", 1) for line in (task / "status").read_text().splitlines())
    return int(status["CapPrm"], 16)


@pytest.mark.parametrize("paranoid, keepers", [(2, {}), (3, {"wick-timers": ADMIN})])
def test_only_the_timer_opener_keeps_admin(build, tmp_path, paranoid, keepers):
    level, output = tmp_path / "level", tmp_path / "out.folded"
    level.write_text(f"{paranoid}\n")
    pretend = f'mount --bind {level} /proc/sys/kernel/perf_event_paranoid && exec "$@"'
    confined = ["unshare", "--mount", "sh", "-c", pretend, "sh"]
    confined += ["setpriv", f"--bounding-set=-all,{GRANTED}", WICK, "record", "--config="]
    with running(build.job("churn"), 600_000) as job:
        with running(*confined, "--rate", 997, "--pid", job.pid, "-o", output) as recorder:
            tasks = pathlib.Path(f"/proc/{recorder.pid}/task")
            wait_for(lambda: len(list(tasks.iterdir())) > 1, "sampling to start")
            wait_for_cpu(job.pid, 0.3)
            children = (tasks / f"{recorder.pid}/children").read_text().split()
            family = [*tasks.iterdir(), *(pathlib.Path("/proc", pid) for pid in children)]
            held = {
                (task / "comm").read_text().strip(): permitted(task)
                for task in family
                if permitted(task) & ADMIN
            }
            assert held == keepers
            recorder.send_signal(signal.SIGTERM)
            assert recorder.wait(60) == 0
    Profile.parse(output.read_text()).require(0.9, "main", "run", "churn")
