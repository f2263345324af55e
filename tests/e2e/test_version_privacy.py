"""The label `version` tells nothing of a file that its process cannot read."""

import contextlib
import os
import shutil
import struct
import subprocess
import tempfile
import pathlib

import pytest

from e2e.agents import Agent
from e2e.rig import running
from e2e.test_confined import GRANTED

USER, GROUP, OTHER_GROUP, AGENT = 61001, 61002, 61003, 61004
AS_USER = ["setpriv", f"--reuid={USER}", f"--regid={GROUP}", f"--groups={OTHER_GROUP}"]
AS_THE_UNIT = [
    "setpriv",
    f"--reuid={AGENT}",
    f"--regid={AGENT}",
    "--clear-groups",
    "--no-new-privs",
]
AS_THE_UNIT += [f"--{each}=-all,{GRANTED}" for each in ("inh-caps", "ambient-caps", "bounding-set")]
NAMED_USER, NAMED_GROUP = 2, 8
# Python runs this before it turns to its script, and so never finds out that it may not.
SPIN = "import time\nwhile True: sum(range(20000)); time.sleep(0.03)\n"


def add_entry(path, tag, rights, number):
    """As setfacl would, with a mask that takes nothing away."""
    mode = path.stat().st_mode
    entries = [(1, mode >> 6 & 7, 0), (4, mode >> 3 & 7, 0), (16, 7, 0), (32, mode & 7, 0)]
    packed = [struct.pack("HHI", *each) for each in sorted([*entries, (tag, rights, number)])]
    os.setxattr(path, "system.posix_acl_access", struct.pack("I", 2) + b"".join(packed))


def make_cases(top):
    """For each name: whether its process may read the script, and how that is started."""
    cases = {}

    def case(name, readable, folder=0o755, file=0o644, group=0, prefix=AS_USER):
        script = top / name / "inner" / f"{name}.py"
        script.parent.mkdir(parents=True)
        script.write_text(f"# {name}\n")
        for path, mode in ((script, file), (top / name, folder)):
            os.chown(path, 0, group)
            path.chmod(mode)
        cases[name] = (readable, [*prefix], script)
        return script

    case("public", True)
    case("missing", False).unlink()
    case("closed_file", False, file=0o600)
    case("closed_folder", False, folder=0o700)
    case("listable_folder", False, folder=0o744)
    case("searchable_folder", True, folder=0o711)
    case("other_group", True, folder=0o750, file=0o640, group=OTHER_GROUP)
    case("all_but_its_group", False, file=0o604, group=OTHER_GROUP)
    os.chown(case("all_but_its_owner", False, file=0o044), USER, 0)
    add_entry(case("denied_by_list", False), NAMED_USER, 0, USER)
    add_entry(case("folder_denied_by_list", False).parent, NAMED_GROUP, 4, OTHER_GROUP)
    add_entry(case("allowed_by_list", True, file=0o600), NAMED_GROUP, 4, OTHER_GROUP)
    link = case("linked", False)
    link.unlink()
    link.symlink_to("../../closed_folder/inner/closed_folder.py")
    os.chown(case("root", True, folder=0o700, file=0o600, prefix=[]), USER, 0)
    case("root_of_its_own", False, folder=0o700, prefix=[*AS_USER, "unshare", "--map-root-user"])
    return cases


@pytest.fixture
def top(public_folder):
    folder = pathlib.Path(tempfile.mkdtemp(dir=public_folder))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.mark.parametrize("agent_prefix", [[], AS_THE_UNIT], ids=["root", "as the unit"])
def test_a_script_gives_a_version_only_if_its_process_may_read_it(top, server, agent_prefix):
    cases = make_cases(top)
    (top / "sitecustomize.py").write_text(SPIN)
    (top / "agent").mkdir()
    os.chown(top / "agent", AGENT if agent_prefix else 0, 0)
    with contextlib.ExitStack() as stack:
        pids = []
        for name, (readable, prefix, script) in cases.items():
            tried = subprocess.run([*prefix, "cat", script], capture_output=True)
            assert (tried.returncode == 0) == readable, f"the kernel disagrees about {name}"
            command = [*prefix, "/usr/bin/python3", "-B", script]
            pids.append(stack.enter_context(running(*command, env={"PYTHONPATH": top})).pid)
        agent = Agent(top / "agent", pid=pids, server=server.url, rate=499)

        def versions():
            found = {name: set() for name in cases}
            for upload in server.stored():
                found.get(upload.labels["service_name"], set()).add(upload.labels["version"])
            return all(found.values()) and found

        with agent.running(agent_prefix):
            found = agent.wait_for(versions, "every script")
    told = {name for name in cases if found[name] != found["missing"]}
    assert told == {name for name, (readable, _, _) in cases.items() if readable}
