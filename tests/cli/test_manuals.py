"""The manual pages and shell completion cover what the programs say that they take."""

import os
import re
import shlex

import pytest
from harness import BUILD, KERNCACHED, ROOT

SHARE = BUILD / "share"
WITH_PROGRAMS = {"PATH": f"{BUILD / 'bin'}:/usr/bin:/bin"}


def flags_in(help_text):
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", help_text, re.MULTILINE))


def commands(world):
    names = re.findall(r"^  (\w+)  ", world.cli("--help").stdout, re.MULTILINE)
    assert {"build", "why", "link"} <= set(names)
    return {name: flags_in(world.cli(name, "--help").stdout) for name in names}


def render(world, page):
    path = SHARE / "man" / f"man{page[-1]}" / page
    done = world.run("groff", "-man", "-Tascii", "-P-cbou", "-ww", path)
    assert done.stderr == "" and not re.search("@[A-Z]+@", done.stdout)
    return done.stdout


def test_the_pages_have_every_command_flag_and_setting(world):
    page = render(world, "kerncache.1")
    sections = dict(re.findall(r"^   (\w+)\n((?:\n|    .*\n)*)", page, re.MULTILINE))
    for name, flags in commands(world).items():
        assert flags <= set(re.findall(r"--[\w-]+", sections[name])), name
    daemon, conf = render(world, "kerncached.8"), render(world, "kerncached.conf.5")
    flags = flags_in(world.run(KERNCACHED, "--help").stdout)
    assert "--max-size" in flags
    for flag in flags:
        assert flag in daemon
        assert f" {flag[2:]} = " in conf or flag in ("--config", "--optional-config", "--help")
    assert re.search(r"max-size = SIZE\s+[^=]+Default: 10G", conf)


def test_the_guide_names_every_command_that_inspects(world):
    table = (ROOT / "client/cli/commands/cache.def").read_text()
    guide = (ROOT / "docs/cli.md").read_text()
    for name in re.findall(r"^COMMAND\((\w+)", table, re.MULTILINE):
        assert f"`{name}" in guide


def in_bash(world, line):
    words = line.split(" ")
    script = f"""
        source {shlex.quote(str(SHARE))}/bash-completion/completions/{words[0]}
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _$1 "$1" "${{@: -1}}" "${{@: -2:1}}"
        echo "${{COMPREPLY[@]}}"
    """
    return world.run("bash", "-c", script, "bash", *words, env=WITH_PROGRAMS).stdout.split()


def in_fish(world, line):
    script = "source $argv[1]; complete --do-complete $argv[2]"
    path = SHARE / "fish/vendor_completions.d" / f"{line.split()[0]}.fish"
    done = world.run("fish", "--no-config", "-c", script, path, line, env=WITH_PROGRAMS)
    return [offer.split("\t")[0] for offer in done.stdout.splitlines()]


def in_zsh(world, line):
    """It completes only in its line editor, so this types the line there and inserts all offers."""
    world.write(
        ".zshrc",
        f"""fpath=({shlex.quote(str(SHARE))}/zsh/site-functions $fpath)
        autoload compinit; compinit -C
        zstyle ':completion:*' completer _all_matches _complete
        zstyle ':completion:*:all-matches:*' insert true
        report() {{ zle complete-word; print -r -- $BUFFER > offers; exit }}
        start() {{ BUFFER=$LINE; CURSOR=$#BUFFER; zle report }}
        zle -N report; zle -N zle-line-init start
        """,
    )
    ours, theirs = os.openpty()
    with open(ours), open(theirs):
        env = WITH_PROGRAMS | {"ZDOTDIR": world.dir, "LINE": line, "TERM": "vt100"}
        world.run("zsh", "-d", "-i", stdin=theirs, stdout=theirs, env=env, start_new_session=True)
    offers = (world.dir / "offers").read_text().split()[line.count(" ") :]
    return [offer.rstrip("=") for offer in offers]


@pytest.mark.parametrize("offers", [in_bash, in_zsh, in_fish])
def test_the_shell_completes(kc, add, offers):
    key = add("a")["key"]
    for line, expected in [
        ("kerncache st", ["stats", "stop"]),
        ("kerncache ls --so", ["--sort"]),
        ("kerncache ls --sort c", ["cost", "created"]),
        ("kerncache build --language cu", ["cuda"]),
        ("kerncache link --sh", ["--shared"]),
        (f"kerncache rm {key[0]}", [key[:12]]),
        ("kerncache completion z", ["zsh"]),
        ("kerncached --log-level w", ["warning"]),
    ]:
        assert sorted(offers(kc, line)) == expected, line


def test_completion_prints_the_script(world):
    script = (SHARE / "zsh/site-functions/_kerncache").read_text()
    assert world.cli("completion", "zsh").stdout == script
    assert "bash, zsh or fish" in world.cli("completion", "csh", status=2).stderr
