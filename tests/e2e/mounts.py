"""Mounts in a namespace of the test's own, among them FUSE mounts that can be made to hang."""

import contextlib
import pathlib
import subprocess

from e2e.rig import running, wait_for, wait_for_cpu


class MountNamespace(contextlib.ExitStack):
    """All that it starts is killed on exit, once no mount hangs any more."""

    def __init__(self, build, folder):
        super().__init__()
        self.build, self.folder = build, folder
        self.source, self.gate = folder / "source", folder / "gate"
        self.source.mkdir()
        command = ["unshare", "--mount", "sh", "-c", "echo; exec sleep infinity"]
        self.holder = self.enter_context(running(*command, stdout=subprocess.PIPE))
        self.holder.stdout.readline()
        self.prefix = ["nsenter", f"--mount=/proc/{self.holder.pid}/ns/mnt"]

    def __exit__(self, *error):
        self.answer()
        return super().__exit__(*error)

    def run(self, *command):
        return subprocess.run([*self.prefix, *map(str, command)], capture_output=True, text=True)

    def start(self, *command, **options):
        return self.enter_context(running(*self.prefix, *command, **options))

    def start_busy(self, *command):
        """Returns once it has loaded all that it needs."""
        process = self.start(*command)
        wait_for_cpu(process.pid, 0.1)
        return process

    @contextlib.contextmanager
    def hosting(self, agent, **options):
        with agent.running(self.prefix, **options):
            try:
                yield
            except BaseException:
                # An agent that is stuck could not be killed otherwise.
                self.answer()
                raise

    def mirror(self, name):
        """A new FUSE mount that shows `source`."""
        point = self.folder / name
        point.mkdir()
        server = self.build.native("mirror.c", "-D_GNU_SOURCE", "-lfuse3")
        self.start(server, self.source, point, self.gate)
        table = pathlib.Path(f"/proc/{self.holder.pid}/mounts")
        wait_for(lambda: str(point).replace(" ", r"\040") + " " in table.read_text(), "the mount")
        return point

    def hang(self):
        self.gate.touch()

    def answer(self):
        self.gate.unlink(missing_ok=True)


def descendants(pid):
    """The folders in /proc of a process's children, and of theirs."""
    found = []
    for listing in pathlib.Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in listing.read_text().split():
                found += [pathlib.Path("/proc", child), *descendants(child)]
    return found


def helpers(agent, name):
    """The fields of /proc/PID/status, for each of the agent's processes with that name."""
    found = []
    for process in descendants(agent.process.pid):
        with contextlib.suppress(OSError):
            lines = (process / "status").read_text().splitlines()
            found.append({key: value.strip() for key, value in (x.split(":", 1) for x in lines)})
    return [status for status in found if status["Name"] == name]
