"""Runs each command of a scenario plainly and through the launcher, from one state of the files."""

import contextlib
import ctypes
import gzip
import itertools
import os
import re
import stat
import subprocess
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from actions import GENERATED_MARK, ROOT, Compile, remove
from harness import PATIENCE

OUTCOME = re.compile(rb"kerncache: [^\n]*?: (hit|built|joined|uncached|run unchanged)\b(.*)\n")
LINE_BREAK = re.compile(rb" \\\n +")
PATH = re.compile(rb"/.*/")
PLAYS = itertools.count()
ADDR_NO_RANDOMIZE = 0x40000
personality = ctypes.CDLL(None).personality


class Node(NamedTuple):
    """A file, link or folder. `stamp` changes whenever anything is done to a file or link."""

    mode: int
    content: bytes
    inode: int
    time: int
    stamp: tuple


def read_tree(folder, known):
    """Each node by its path. A file whose stamp is the same in `known` is not read again."""
    nodes, folders = {}, [folder]
    while folders:
        for entry in os.scandir(folders.pop()):
            path, about = entry.path, entry.stat(follow_symlinks=False)
            mode = about.st_mode
            if stat.S_ISDIR(mode):
                folders.append(path)
                stamp = (mode,)
            else:
                times = (about.st_mtime_ns, about.st_ctime_ns)
                stamp = (mode, about.st_ino, about.st_nlink, about.st_size, times)
            node = known.get(path)
            if not node or node.stamp != stamp:
                node = Node(mode, content_of(path, mode), about.st_ino, about.st_mtime_ns, stamp)
            nodes[path] = node
    return nodes


def content_of(path, mode):
    if stat.S_ISLNK(mode):
        return os.fsencode(os.readlink(path))
    if not stat.S_ISREG(mode):
        return b""
    with open(path, "rb", buffering=0) as file:
        return file.read()


def changed_paths(before, after):
    return sorted(path for path in before | after if before.get(path) is not after.get(path))


def restore(before, after):
    """Undoes a command. What it left alone keeps its inode and its times, as a user's files do."""
    changed = changed_paths(before, after)
    for path in reversed(changed):
        remove(path)
    names = {}
    for path in changed:
        node = before.get(path)
        if not node:
            continue
        if stat.S_ISDIR(node.mode):
            os.mkdir(path)
            os.chmod(path, stat.S_IMODE(node.mode))
            continue
        if stat.S_ISLNK(node.mode):
            os.symlink(node.content, path)
        elif node.inode in names:
            os.link(names[node.inode], path)
        else:
            with open(path, "wb") as file:
                file.write(node.content)
            os.chmod(path, stat.S_IMODE(node.mode))
            names[node.inode] = path
        os.utime(path, ns=(node.time, node.time), follow_symlinks=False)


def effects(before, after):
    """What a command did to the files, by aspect and path."""
    found = {}
    for path in changed_paths(before, after):
        old, new = before.get(path), after.get(path)
        if not new:
            found["presence", path] = "removed"
            continue
        if not old:
            found["presence", path] = "made"
        if not old or old.mode != new.mode:
            found["mode", path] = stat.filemode(new.mode)
        if not old or old.content != new.content:
            found["content", path] = new.content
        if old and old.time != new.time and stat.S_ISREG(new.mode):
            found["time", path] = "renewed"
        if names_of(before, old) != names_of(after, new):
            found["hard links", path] = names_of(after, new)
    return found


def names_of(nodes, node):
    """The paths of a file that has more than one."""
    if not node or not stat.S_ISREG(node.mode) or node.stamp[2] == 1:
        return []
    return sorted(path for path, other in nodes.items() if other.inode == node.inode)


def paths_of(step):
    """A hit counts as relocated if no command with these paths and names has been built."""
    return step.cwd, step.argv, tuple(word for word in step.variables if "/" in word)


def same_but_for_addresses(*records):
    """gcc names the passes in an optimisation record by their addresses in its heap. Even without
    randomisation, those move with the length of a temporary file's path."""
    if not all(each.startswith(b"\x1f\x8b") for each in records):
        return False
    return len({re.sub(rb'"0x[0-9a-f]+"', b"", gzip.decompress(each)) for each in records}) == 1


@dataclass
class Difference:
    step: int
    outcome: str
    aspect: str
    path: str
    cached: object
    plain: object

    @property
    def kind(self):
        return self.outcome, self.aspect, os.path.splitext(self.path)[1]

    def __str__(self):
        cached, plain = self.cached, self.plain
        if isinstance(cached, bytes) and isinstance(plain, bytes):
            pairs = enumerate(itertools.zip_longest(cached, plain))
            start = max(0, next(n for n, (one, other) in pairs if one != other) - 60)
            cached, plain = cached[start : start + 160], plain[start : start + 160]
        what = f"{self.aspect} {self.path!r}" if self.path else self.aspect
        return (
            f"{self.outcome}: {what} differs\n  cached: {cached!r:.400}\n  plain:  {plain!r:.400}"
        )


class Twins:
    """Plays scenarios against the daemon of one World, and counts what the cache did."""

    def __init__(self, world):
        self.world = world
        self.launcher = str(world.kerncache)
        self.counts = Counter()
        self.reasons = Counter()

    def play(self, steps):
        """Returns the first difference, or None."""
        self.number = next(PLAYS)
        self.root = f"{self.world.dir}/{self.number:06}"
        self.nodes, self.built = {}, set()
        os.mkdir(self.root)
        # gcc writes addresses into its optimisation records. Children inherit the personality.
        usual = personality(ADDR_NO_RANDOMIZE)
        try:
            for number, template in enumerate(steps):
                step = template.filled(lambda text: text.replace(ROOT, self.root))
                if not isinstance(step, Compile):
                    # As in a shell, a step may fail: an earlier one may have removed its file.
                    with contextlib.suppress(OSError):
                        step.apply()
                    self.nodes = {}
                elif difference := self.compare(step):
                    return Difference(number, *difference)
            return None
        finally:
            personality(usual)
            remove(self.root)

    def compare(self, step):
        """After a build, the launcher runs once more from the same state, to try the new entry."""
        if not os.path.isdir(step.cwd):
            return None
        self.before = self.nodes = self.nodes or read_tree(self.root, {})
        plain = self.observe(step, [])
        if plain is None:
            return None
        self.counts["plain runs"] += 1
        for _ in range(2):
            self.undo()
            cached = self.observe(step, [self.launcher])
            outcome = self.take_outcome(step, cached)
            key = self.first_difference(step, outcome, cached, plain)
            if key and not self.repeats(step, key, plain):
                self.counts["plain runs that vary"] += 1
                self.reasons[f"the plain {key[0]} {os.path.basename(key[1])} varies"] += 1
                return None
            self.counts["comparisons"] += 1
            self.counts[outcome] += 1
            if key:
                return outcome, *key, cached.get(key), plain.get(key)
            if outcome != "built":
                break
        return None

    def undo(self):
        restore(self.before, self.nodes)
        self.before = self.nodes = read_tree(self.root, self.before)

    def repeats(self, step, key, plain):
        """Whether the compiler agrees with itself: a message may name a random temporary file."""
        self.undo()
        return self.observe(step, []).get(key) == plain.get(key)

    def observe(self, step, launcher):
        """None if the program or its standard input does not exist."""
        env = self.world.env | {"KERNCACHE_VERBOSE": "1", "PWD": step.cwd}
        env.update(word.split("=", 1) for word in step.variables)
        # The macro keeps each play's entries apart, so a scenario depends on its seed alone.
        argv = [*launcher, step.argv[0], f"-DPLAY={self.number}", *step.argv[1:]]
        options = {"cwd": step.cwd, "env": env, "umask": step.umask, "timeout": PATIENCE}
        try:
            with open(step.stdin or os.devnull, "rb") as stdin:
                done = subprocess.run(argv, stdin=stdin, capture_output=True, **options)
        except OSError:
            if launcher:
                raise
            return None
        self.nodes = read_tree(self.root, self.before)
        streams = {("stderr", ""): done.stderr, ("stdout", ""): done.stdout}
        return {("status", ""): done.returncode} | streams | effects(self.before, self.nodes)

    def take_outcome(self, step, cached):
        """Takes the line of KERNCACHE_VERBOSE out of the launcher's standard error."""
        stderr = cached["stderr", ""]
        line = OUTCOME.search(stderr)
        if not line:
            return "failed"
        cached["stderr", ""] = stderr[: line.start()] + stderr[line.end() :]
        if line[1] == b"built":
            self.built.add(paths_of(step))
            return "built"
        if line[1] == b"hit":
            return "hit in place" if paths_of(step) in self.built else "relocated hit"
        self.reasons[re.sub(r"\S*/\S*", "PATH", line[2].decode(errors="replace"))[2:90]] += 1
        return "uncached"

    def first_difference(self, step, outcome, cached, plain):
        may_be_moved = "hit" in outcome and bool(self.built - {paths_of(step)})
        for key in plain | cached:
            if cached.get(key) == plain.get(key):
                continue
            # With -pipe the compiler and the assembler print at the same time, in any order.
            racing = key[0] == "stderr" and "-pipe" in step.argv
            if racing and sorted(cached[key]) == sorted(plain[key]):
                continue
            if key[0] == "content" and key[1].endswith(".opt-record.json.gz"):
                old = self.before[key[1]].content if key[1] in self.before else b""
                if same_but_for_addresses(cached.get(key, old), plain.get(key, old)):
                    continue
            if not (may_be_moved and self.same_rules(step, key, cached, plain)):
                return key
        return None

    def same_rules(self, step, key, cached, plain):
        """The manual allows other line breaks in a depfile, and other paths in a JIT's messages."""
        aspect, path = key
        if aspect == "stderr" and GENERATED_MARK in step.argv:
            return PATH.sub(b"", cached[key]) == PATH.sub(b"", plain[key])
        if aspect == "content" and path.endswith(".d"):
            old = self.before[path].content if path in self.before else b""
        elif aspect == "stdout" and {"-M", "-MM"} & set(step.argv):
            old = b""
        else:
            return False
        return LINE_BREAK.sub(b" ", cached.get(key, old)) == LINE_BREAK.sub(
            b" ", plain.get(key, old)
        )
