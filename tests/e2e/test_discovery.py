"""Labels from real containers, rules, and the limit on series."""

import json
import shlex

import pytest

from e2e.containers import Podman
from e2e.rig import RATE, REPOSITORY, Profile, wick
from kubelet.images import build_in_git

POD_UID = "1544eb37-e4f7-49eb-8cc4-3d01c41be77b"


@pytest.fixture(scope="module")
def podman(build, public_folder):
    folder = public_folder / "podman"
    folder.mkdir()
    podman = Podman(folder)
    labels = ("source=https://ci:hunter2@github.com/acme/web.git", "revision=9f3c2ab")
    labels = [f"org.opencontainers.image.{each}" for each in labels]
    podman.make_image("localhost:5000/shop/web:1.2.3", build.job("serve", "-static"), labels=labels)
    yield podman
    podman.close()


def agent(state, *arguments):
    done = wick("agent", "--state-dir", state, "--rate", RATE, *arguments)
    assert done.returncode == 0, done.stderr
    return done.stderr


def services(state):
    done = wick("services", "--state-dir", state, "--json")
    assert done.returncode == 0, done.stdout
    return {row["name"]: row for row in json.loads(done.stdout)["data"]["services"]}


def stacks(state, service, **labels):
    output = state / "out.folded"
    flags = [f"--label={key}={value}" for key, value in labels.items()]
    done = wick("get", service, "--state-dir", state, "-o", output, *flags)
    assert done.returncode == 0, done.stderr
    return Profile.parse(output.read_text())


def shell(*commands):
    return ["sh", "-ec", "; ".join(shlex.join(map(str, command)) for command in commands)]


def test_containers_that_are_gone_before_the_window_ends_have_their_names(podman, tmp_path):
    image, secret = "localhost:5000/shop/web:1.2.3", "--env=TOKEN=hunter2"
    runs = [podman.run_command("--name", name, secret, image, "serve", 400) for name in "ab"]
    flags = ["--container-dir", podman.storage, "--interval", "10m", "--log-level", "debug"]
    log = agent(tmp_path, *flags, "--", *shell(*runs))
    assert podman("ps", "--all", "--quiet") == "" and "hunter2" not in log
    source = dict(service_repository="https://github.com/acme/web", service_git_ref="9f3c2ab")
    for name in "ab":
        profile = stacks(tmp_path, name, container=name, version="1.2.3", **source).of("serve")
        profile.require(0.9, "main", "run", "serve")
    assert "serve" not in services(tmp_path)


def beside_a_neighbour(podman, tmp_path, *flags):
    message = tmp_path / "kubelet/pods" / POD_UID / "containers/api/7de6c2d0"
    message.parent.mkdir(parents=True)
    message.touch()
    mount = ["--volume", f"{message}:/dev/termination-log"]
    neighbour = podman.run_command(*mount, "localhost:5000/shop/web:1.2.3", "serve", 400)
    agent(tmp_path, *flags, "--pod-name", "api-7d-x2", "--pod-namespace", "shop", "--", *neighbour)


def test_the_guides_rules_keep_alloys_name_for_a_pod(podman, tmp_path):
    guide = (REPOSITORY / "docs/guides/alloy.md").read_text()
    (tmp_path / "wick.toml").write_text(guide.split("```toml")[1].split("```")[0])
    beside_a_neighbour(podman, tmp_path, "--config", tmp_path / "wick.toml")
    stacks(tmp_path, "ebpf/shop/api").of("serve").require(0.9, "main", "run", "serve")


def test_a_sidecar_names_a_neighbour_by_the_kubelets_mount(podman, tmp_path):
    beside_a_neighbour(podman, tmp_path)
    labels = dict(namespace="shop", pod="api-7d-x2", instance="api-7d-x2", container="api")
    stacks(tmp_path, "shop/api", **labels).of("serve").require(0.9, "main", "run", "serve")
    assert "serve" not in services(tmp_path)


def test_a_go_program_says_where_its_source_is(tmp_path):
    # As long as the build information of a program with 600 dependencies.
    flags = f"-ldflags=-s -w -X main.padding={'x' * 80_000}"
    program, commit = build_in_git(tmp_path, flags)
    agent(tmp_path / "state", "--", program, "migrate")
    source = dict(service_repository="https://github.com/acme/shop", service_git_ref=commit)
    stacks(tmp_path / "state", "shop", **source).require(0.9, "main.migrate")


def test_rules_rename_label_and_leave_out(build, tmp_path):
    config = tmp_path / "wick.toml"
    config.write_text(
        """
        include = ["job-.*", "mail", "renamed", "script"]
        exclude = ["process=job-noisy"]
        [[rule]]
        match = { executable = ".*/serve", process = 'mail-(\\d+)' }
        service = "mail"
        label = { shard = "${1}" }
        [[rule]]
        match = { runtime = "python", service_name = "job-hidden" }
        exclude = true
        """
    )
    commands = []
    for name in ("job-kept", "job-noisy", "mail-7", "old", "stranger"):
        (tmp_path / name).symlink_to(build.job("serve", "-static"))
        commands.append([tmp_path / name, 60])
    for name in ("script.py", "job-hidden.py"):
        (tmp_path / name).write_text("import time\nwhile time.process_time() < 0.3: pass")
        commands.append(["/usr/bin/python3", tmp_path / name])
    flags = ["--config", config, "--rename", "old=renamed"]
    agent(tmp_path, *flags, "--", *shell(*commands))
    assert set(services(tmp_path)) == {"job-kept", "mail", "renamed", "script"}
    assert stacks(tmp_path, "mail", shard=7).of("mail-7").total > 20


@pytest.mark.parametrize(
    "config, complaint",
    [
        ('exclude = ["pid=7"]', 'line 1: exclude: cannot match on "pid"; the keys are'),
        ('include = ["*.service"]', "not a regular expression"),
        ('rename = ["web"]', "not REGEX=NAME"),
        ('host-root = "/no/such"', "--host-root: cannot open"),
        ('[[rule]]\nservice = "a"', "[[rule]] number 1: it needs match"),
        ('[[rule]]\nmatch = { pod = "a" }\nservice = "${pid}"', "${pid} is neither"),
        ('[[rule]]\nmatch = { pod = "a" }\nlabel = { __a = "b" }', "drop or rename"),
        ('[rule.a]\nmatch = { pod = "a" }\nexclude = true', "write each as [[rule]]"),
        ('debuginfod = ["ftp://me:hunter2@a"]', "--debuginfod: the URL must start with"),
    ],
)
def test_a_bad_rule_is_an_error(tmp_path, config, complaint):
    (tmp_path / "wick.toml").write_text(config)
    done = wick("record", "--config", tmp_path / "wick.toml", "--", "true")
    assert done.returncode == 2 and complaint in done.stderr and "hunter2" not in done.stderr


def test_one_off_programs_past_the_limit_are_counted_under_other(build, tmp_path):
    names = [f"once-{number}" for number in range(20)]
    for name in names:
        (tmp_path / name).symlink_to(build.job("serve", "-static"))
    commands = [[tmp_path / name, 30] for name in names]
    log = agent(tmp_path, "--max-series", 8, "--", *shell(*commands))
    found = services(tmp_path)
    assert len(set(found) & set(names)) == 2 and "other" in found
    assert log.count("--max-series") == 1
    seen = {stack[0] for service in found for stack in stacks(tmp_path, service).stacks}
    assert seen >= set(names)
    moved = next(name for name in names if name not in found)
    done = wick("get", moved, "--state-dir", tmp_path)
    assert done.returncode == 3 and 'went under "other"' in done.stderr


def test_a_query_warns_if_the_limit_took_some_of_its_samples(build, tmp_path):
    config = tmp_path / "wick.toml"
    rule = 'match = { process = "job-(.*)" }\nservice = "job"\nlabel = { shard = "${1}" }'
    config.write_text(f"[[rule]]\n{rule}")
    commands = [[tmp_path / f"job-{number}", 30] for number in range(6)]
    for program, _ in commands:
        program.symlink_to(build.job("serve", "-static"))
    agent(tmp_path, "--config", config, "--max-series", 8, "--", *shell(*commands))
    for view in ([], ["--timeline"]):
        query = ["get", "--state-dir", tmp_path, "--json", *view]
        assert 'may read low: samples of \\"job\\" went under' in wick(*query, "job").stdout
        assert "may read low" not in wick(*query).stdout


def test_brief_programs_do_not_cost_a_quiet_service_its_labels(build, tmp_path):
    program = build.job("serve", "-static")
    for name in [*(f"once-{number}" for number in range(12)), "quiet"]:
        (tmp_path / name).symlink_to(program)
    once = [[tmp_path / f"once-{number}", 40] for number in range(12)]
    quiet = shlex.join(map(str, [tmp_path / "quiet", 20, "/bin/sleep", 1000]))
    flags = ["--max-series", 16, "--interval", "10m"]
    agent(
        tmp_path,
        *flags,
        "--",
        "sh",
        "-c",
        f"{shell(*once)[2]}; timeout 10 {quiet} >&- 2>&- & sleep 2",
    )
    assert {"quiet", "other"} <= set(services(tmp_path))
