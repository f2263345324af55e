"""The manual, the sample configuration and the completions, in the programs that read them."""

import os
import re
import subprocess

import pytest


def commands(cli):
    return re.findall(r"^  ([a-z]+) ", cli.run("--help").stdout, re.MULTILINE)


def flags(cli, command):
    found = re.findall(r"^  (?:-\w, )?(--[\w-]+)", cli.run(command, "--help").stdout, re.MULTILINE)
    return set(found)


def generated(cli, what):
    return cli.file(f"generated.{what}", cli.run("generate", what).stdout)


def test_it_says_what_it_can_generate(cli):
    assert "zsh" in cli.run("generate", status=2).stderr
    assert "zsh" in cli.run("generate", "tcsh", status=2).stderr


def test_the_manual_has_every_flag_under_its_command(cli):
    groff = ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=2000n", generated(cli, "man")]
    page = subprocess.run(groff, capture_output=True, text=True, check=True)
    assert page.stderr == ""
    sections = dict(re.findall(r"^   wick (\w+)(.*?)(?=^ {0,3}\S)", page.stdout, re.M | re.S))
    assert list(sections) == commands(cli)
    for command, text in sections.items():
        assert flags(cli, command) - {"--help"} <= set(re.findall(r"--[\w-]+", text))


def test_the_configuration_has_every_key_and_its_defaults_are_valid(cli):
    text = cli.run("generate", "config").stdout
    assert all(line.startswith("#") for line in text.splitlines() if line)
    keys = set(re.findall(r"^#(?:\w+\.)?([\w-]+) = ", text, re.MULTILINE))
    for command in ("agent", "serve"):
        assert {flag[2:] for flag in flags(cli, command)} - keys == {"config", "help"}

    settings = re.findall(r"^#([\w.-]+ = .*)", text.split("## Tables")[0], re.MULTILINE)
    defaults = [line for line in settings if not re.search(r'"[^a-z0-9]+"', line)]
    assert "agent.rate = 19" in defaults
    config = f"--config={cli.file('wick.toml', chr(10).join(defaults))}"
    # These fail only once every key has been accepted.
    assert "no-such" in cli.run("agent", config, "--cgroup=/no-such", status=2).stderr
    assert "no-such" in cli.run("serve", config, "--listen=no-such", status=2).stderr


def in_bash(script, line):
    program = """source "$1"; read -ra COMP_WORDS <<<"${2//=/ = }"
      [[ $2 == *' ' ]] && COMP_WORDS+=(''); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
      word=${COMP_WORDS[-1]}
      compopt() { [[ $2 == default ]] && compgen -f -- "$word"; }
      _wick wick "$word" "${COMP_WORDS[-2]}"; printf '%s\\n' "${COMPREPLY[@]}" """
    return ["bash", "-c", program, "bash", script, line]


def in_fish(script, line):
    return ["fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]", script, line]


def in_zsh(script, line):
    """Only an interactive zsh completes, so one is started and made to list its matches."""
    setup = script.with_name("setup.zsh")
    setup.write_text(
        f"""autoload -U compinit; compinit -u -d {script.parent}/dump; source {script}
        compadd() {{
          local -a hits
          (( ${{@[(I)-[OAD]]}} )) || builtin compadd -O hits "$@"
          print -rl -- $hits >> {script.parent}/hits
          builtin compadd "$@"
        }}
        finish() {{ _main_complete; print FINI''SHED }}
        zle -C finish complete-word finish; bindkey '^I' finish; print REA''DY
        """
    )
    program = """zmodload zsh/zpty; : > hits; zpty shell zsh -fi
      zpty -w shell "source $1"; zpty -r shell seen '*READY*'
      zpty -wn shell "$2"$'\\t'; zpty -r shell seen '*FINISHED*'; zpty -d shell; cat hits"""
    return ["zsh", "-fc", program, "zsh", setup, line]


@pytest.mark.parametrize("name, shell", [("bash", in_bash), ("fish", in_fish), ("zsh", in_zsh)])
def test_completions(cli, name, shell):
    script = generated(cli, name)
    cli.file("before.folded", "")

    def offered(line):
        environment = {"PATH": os.environ["PATH"], "HOME": cli.directory, "TERM": "xterm"}
        options = {"cwd": cli.directory, "env": environment, "text": True, "timeout": 120}
        done = subprocess.run(shell(script, line), capture_output=True, **options)
        assert done.stderr == ""
        return {each.split("\t")[0] for each in done.stdout.splitlines() if each}

    assert offered("wick ") - {"help"} == set(commands(cli))
    assert offered("wick agent --") >= flags(cli, "agent")
    assert "--rate" not in offered("wick get --")
    assert offered("wick agent --protocol ") == {"push", "ingest"}
    assert offered("wick generate z") == {"zsh"}
    assert offered("wick get --file bef") == {"before.folded"}
    assert "--rate" not in offered("wick record -- nothing --ra")
