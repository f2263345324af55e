"""Who may read history and ask for the status. Groups exist only in each command's own mounts."""

import grp
import os
import pathlib
import shutil
import stat
import subprocess
import tempfile

import pytest

from e2e.agents import Agent
from e2e.rig import REPOSITORY, WICK, running

READERS, ADMINS, STRANGER = 61_001, 61_002, 61_003


class Host:
    def __init__(self, folder, workload):
        self.folder, self.program = folder, shutil.copy(WICK, folder)
        self.groups = folder / "group"
        self.groups.write_text(f"root:x:0:\nwick:x:{READERS}:\nadmins:x:{ADMINS}:\n")
        self.agent = Agent(folder, pid=workload.pid)
        self.state = self.agent.state
        script = f'mount --bind {self.groups} /etc/group && exec "$@"'
        self.enter = ["unshare", "--mount", "sh", "-c", script, "sh"]

    def running(self):
        return self.agent.running(prefix=self.enter)

    def ask(self, command, group=None):
        user = ["setpriv", f"--reuid={STRANGER}", f"--regid={STRANGER}"]
        user += [f"--groups={group}" if group else "--clear-groups"]
        query = [self.program, command, "--config=", "--state-dir", self.state]
        return subprocess.run([*self.enter, *user, *query], capture_output=True, text=True)

    def readers(self):
        """Of an ordinary user, None, and a member of each group, those who get answers."""
        self.agent.reaches("healthy")
        found = set()
        for group in (None, READERS, ADMINS):
            answers = {self.ask(command, group).returncode for command in ("get", "status")}
            assert answers in ({0}, {1}), (group, answers)
            found |= {group} if answers == {0} else set()
        return found


@pytest.fixture
def host(build, public_folder):
    assert not {READERS, ADMINS, STRANGER} & {group.gr_gid for group in grp.getgrall()}
    folder = pathlib.Path(tempfile.mkdtemp(dir=public_folder))
    folder.chmod(0o755)
    with running(build.native("pulse.c"), 1000) as workload:
        yield Host(folder, workload)
    shutil.rmtree(folder)


def test_history_and_status_are_for_the_group(host):
    for _ in range(2):
        with host.running():
            assert host.readers() == {READERS}
            for command in ("get", "services", "status"):
                assert "usermod -aG wick" in host.ask(command).stderr


def test_without_the_group_they_are_for_the_owner(host):
    host.groups.write_text(f"root:x:0:\nadmins:x:{ADMINS}:\n")
    with host.running():
        assert host.readers() == set()
        advice = host.ask("get").stderr
        assert f"sudo chgrp GROUP {host.state} && sudo chmod g+rx {host.state}" in advice
        subprocess.run(f"chgrp {ADMINS} {host.state} && chmod g+rx {host.state}", shell=True)
        assert host.readers() == {ADMINS}


def test_history_that_a_release_left_open_is_closed(host):
    shutil.copytree(REPOSITORY / "tests/fixtures/history/v1", host.state)
    subprocess.run(["chmod", "-R", "a+rX", host.state], check=True)
    with host.running():
        assert host.readers() == {READERS}


@pytest.mark.parametrize(
    "mode, group, readers",
    [
        (0o777, 0, {READERS}),
        (0o755, ADMINS, {ADMINS}),
        (0o750, ADMINS, {ADMINS}),
        (0o700, 0, set()),
    ],
    ids=["volume", "open-with-a-group", "closed-with-a-group", "private"],
)
def test_a_directory_that_was_made_beforehand(host, mode, group, readers):
    host.state.mkdir()
    os.chown(host.state, 0, group)
    host.state.chmod(mode)
    with host.running():
        assert host.readers() == readers


def test_an_administrators_later_choice_outlasts_a_restart(host):
    with host.running():
        assert host.readers() == {READERS}
    host.state.chmod(0o755)
    with host.running():
        assert host.readers() == {None, READERS, ADMINS}


@pytest.mark.parametrize("mode", [0o755, 0o1777], ids=oct)
def test_a_directory_with_other_uses_stays_open_and_history_does_not(host, mode):
    host.state.mkdir()
    host.state.chmod(mode)
    if not mode & stat.S_ISVTX:
        (host.state / "notes.txt").touch()
    with host.running():
        assert host.readers() == {READERS}
        assert "usermod -aG wick" in host.ask("status").stderr
    assert stat.S_IMODE(host.state.stat().st_mode) == mode
