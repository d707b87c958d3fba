"""The steps of a scenario. Each can be carried out, and written as a line of bash."""

import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass, replace

ROOT = "\x01"  # in any text of a step, stands for the scenario's folder
OLD = 1_600_000_000  # a file's time, unless a step gives another
GENERATED_MARK = "-DTORCH_EXTENSION_NAME=m"  # among the words of a JIT's command


def quoted(text):
    return '"$T"'.join(shlex.quote(part) if part else "" for part in text.split(ROOT)) or "''"


def make_parent(path):
    os.makedirs(os.path.dirname(path), exist_ok=True)


def remove(path):
    if os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)


class Step:
    def filled(self, fill):
        """A copy in which `fill` has been applied to every text."""

        def visit(value):
            if isinstance(value, str):
                return fill(value)
            return tuple(map(fill, value)) if isinstance(value, tuple) else value

        return type(self)(*map(visit, vars(self).values()))

    def simpler(self):
        """Pairs of a function that takes one part out of any step, and that part."""
        return []


@dataclass(frozen=True)
class Write(Step):
    """Writes in place, so the inode stays. A `time` of None is the present."""

    path: str
    text: str
    time: int | None = OLD
    mode: int = 0o644

    def apply(self):
        make_parent(self.path)
        with open(self.path, "wb") as file:
            file.write(os.fsencode(self.text))
        os.chmod(self.path, self.mode)
        if self.time:
            os.utime(self.path, (self.time, self.time))

    def shell(self):
        path = quoted(self.path)
        text = quoted(self.text.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r"))
        line = f"put {path} {text}"
        if self.time != OLD:
            line += f"; touch {f'-d @{self.time} ' if self.time else ''}{path}"
        return line if self.mode == 0o644 else f"{line}; chmod {self.mode:o} {path}"

    def simpler(self):
        return [(without_line, line) for line in self.text.splitlines(keepends=True)]


@dataclass(frozen=True)
class Folder(Step):
    path: str

    def apply(self):
        os.makedirs(self.path, exist_ok=True)

    def shell(self):
        return f"mkdir -p {quoted(self.path)}"


@dataclass(frozen=True)
class Remove(Step):
    path: str

    def apply(self):
        remove(self.path)

    def shell(self):
        return f"rm -rf {quoted(self.path)}"


@dataclass(frozen=True)
class Link(Step):
    """Replaces whatever is at `path`."""

    target: str
    path: str
    hard: bool = False

    def apply(self):
        make_parent(self.path)
        remove(self.path)
        (os.link if self.hard else os.symlink)(self.target, self.path)

    def shell(self):
        return f"relink {'-P' if self.hard else '-s'} {quoted(self.target)} {quoted(self.path)}"


@dataclass(frozen=True)
class Touch(Step):
    path: str
    time: int

    def apply(self):
        os.utime(self.path, (self.time, self.time))

    def shell(self):
        return f"touch -c -d @{self.time} {quoted(self.path)}"


@dataclass(frozen=True)
class Swap(Step):
    """Exchanges two folders, whose files keep their inodes and times."""

    one: str
    other: str

    def apply(self):
        os.rename(self.one, f"{self.one}.aside")
        os.rename(self.other, self.one)
        os.rename(f"{self.one}.aside", self.other)

    def shell(self):
        one, other = quoted(self.one), quoted(self.other)
        return f"mv -T {one} {one}.aside && mv -T {other} {one} && mv -T {one}.aside {other}"


@dataclass(frozen=True)
class Prepare(Step):
    """A command that makes an input, such as an archive, without the cache."""

    cwd: str
    argv: tuple

    def apply(self):
        subprocess.run(self.argv, cwd=self.cwd, capture_output=True, stdin=subprocess.DEVNULL)

    def shell(self):
        return f"(cd {quoted(self.cwd)} && {' '.join(map(quoted, self.argv))})"


@dataclass(frozen=True)
class Compile(Step):
    """The command under test. `variables` are words of the form NAME=value."""

    cwd: str
    argv: tuple
    variables: tuple = ()
    stdin: str = ""
    umask: int = 0o022

    def shell(self, launcher="$K"):
        words = ["env", *map(quoted, self.variables)] if self.variables else []
        words += [launcher, *map(quoted, self.argv)]
        if self.stdin:
            words.append(f"< {quoted(self.stdin)}")
        umask = "" if self.umask == 0o022 else f"umask {self.umask:03o} && "
        return f"(cd {quoted(self.cwd)} && {umask}{' '.join(words)})"

    def simpler(self):
        positions = [(without_position, n) for n in range(1, len(self.argv))]
        names = [(without_variable, word.partition("=")[0]) for word in self.variables]
        return [*reversed(positions), *names]


def without_line(step, line):
    if not isinstance(step, Write):
        return step
    kept = (other for other in step.text.splitlines(keepends=True) if other != line)
    return replace(step, text="".join(kept))


def without_position(step, n):
    if not isinstance(step, Compile):
        return step
    return replace(step, argv=step.argv[:n] + step.argv[n + 1 :])


def without_variable(step, name):
    if not isinstance(step, Compile):
        return step
    kept = (word for word in step.variables if not word.startswith(f"{name}="))
    return replace(step, variables=tuple(kept))


PRELUDE = f"""\
top=$(mktemp -d); T=$top/tree; export KERNCACHE_DIR=$top/cache KERNCACHE_VERBOSE=1 LANG=C.UTF-8
put() {{ mkdir -p "${{1%/*}}"; printf %b "$2" > "$1"; touch -d @{OLD} "$1"; }}
relink() {{ mkdir -p "${{3%/*}}"; rm -rf "$3"; ln "$@"; }}
steps() {{"""

POSTLUDE = """\
}
for K in kerncache ''; do
    mkdir "$T"; steps > "$T.out" 2>&1; find "$T" -printf '%P %M %n\\n' | sort >> "$T.out"
    mv "$T.out" "$T/messages"; mv "$T" "$top/${K:-plain}"
done
kerncache stop; diff -ra --no-dereference "$top/kerncache" "$top/plain\""""


def script(steps):
    """A bash script that runs the steps with and without the cache, and shows what differs."""
    return "\n".join([PRELUDE, *(f"    {step.shell()}" for step in steps), POSTLUDE])
