"""A small project and the command that compiles it, as ingredients.py puts them together.

A scenario makes several checkouts of one project. Texts name the checkout by a placeholder.
"""

import os
from dataclasses import dataclass, field

from actions import OLD, ROOT, Folder, Link, Remove, Touch, Write

HERE = "\x02"  # the checkout in which the command runs
ESCAPED = "\x03"  # the same, with backslashes as in a response file
FIRST = "\x04"  # the first checkout, wherever the command runs
OUTPUT = "\x0e"  # the output's name without its extension, which some scenarios change
OTHER = "\x07"  # a checkout that changes independently of HERE, and is often the same
NAME = "\x06"  # the last part of the first checkout's path
VALUE = "\x05"  # in a file's text, a digit that edits change


def at(path):
    return f"{HERE}/{path}"


@dataclass
class State:
    """One position of a Switch: steps that bring the files there, and parts of the command."""

    steps: list = field(default_factory=list)
    words: list = field(default_factory=list)
    variables: list = field(default_factory=list)


@dataclass
class Switch:
    """Something that a user changes between builds, and changes back. It starts at states[0]."""

    states: list
    weight: float
    position: int = 0

    @property
    def state(self):
        return self.states[self.position]


class Project:
    def __init__(self, random, compiler):
        self.random, self.compiler = random, compiler
        self.pick = lambda *choices: random.choice(choices)
        self.program = compiler
        self.programs = []  # ways to one compiler, which take turns in place of `program`
        self.cwd = self.pick(
            *[HERE] * 4, at("out"), at("out"), at("src"), f"{ROOT}/elsewhere", FIRST
        )
        self.absolute_share = 1 if HERE not in self.cwd else self.pick(0, 0.5, 1, 1)
        self.mode = self.pick(*["-S"] * 8, *["-E"] * 5, *["-c"] * 4, "-fsyntax-only")
        self.stem = "m"
        self.suffix = self.pick(".c", ".c", ".c", ".c", ".cpp", ".C", ".cc", ".c++")
        self.lines, self.switches, self.inputs = [], [], []
        self.setup = [Folder(at("out")), Folder(at("src"))]
        self.once, self.outputs, self.ingredients = [], [], []
        self.names = 0
        self.links_only = False
        self.output_names = ["m"]
        self.foreign_share = self.pick(0, 0, 0, 0.4)  # of paths that lie in another checkout
        self.link_share = 0.3  # of scenarios in which a checkout is also reached through a link

    def chance(self, share):
        return self.random.random() < share

    def expose_paths(self):
        """Mostly gives the compiler absolute paths, and has it generate code."""
        if self.chance(0.7):
            self.absolute_share = 1
        if self.mode in ("-E", "-fsyntax-only"):
            self.mode = "-S"

    def name(self, stem="v"):
        self.names += 1
        return f"{stem}{self.names}"

    def folder(self):
        """A new folder's path within the checkout."""
        odd = self.pick("i n", "ïn", "i=n", "in/deep", "in/src", "in#", "i$n", "src/in", "out/in")
        return self.name(odd if self.chance(0.2) else "in")

    def spell(self, path):
        """One of the ways in which a command can name a path of the checkout."""
        if self.chance(self.foreign_share):
            return f"{self.pick(OTHER, OTHER, FIRST)}/{path}"
        if self.chance(self.absolute_share):
            odd = self.pick("//", "/./", "/src/../", "/out/../")
            return HERE + (odd if self.chance(0.12) else "/") + path
        relative = os.path.relpath(f"/{at(path)}", f"/{self.cwd}")
        return f"./{relative}" if self.chance(0.15) else relative

    def search(self, folder, *options):
        """The words that put a folder on a search path."""
        option = self.pick(*options or ("-I", "-I", "-I", "-isystem", "-isystem", "-idirafter"))
        path = self.spell(folder) + ("/" if self.chance(0.1) else "")
        return [option, path] if self.chance(0.4) else [option + path]

    def switch(self, *states, weight=1):
        self.switches.append(Switch(list(states), weight if len(states) > 1 else 0))

    def add(self, *words):
        self.switch(State(words=list(words)))

    def either(self, *commands, weight=1):
        self.switch(*(State(words=list(words)) for words in commands), weight=weight)

    def variable(self, name, *values, weight=1):
        """A value of None leaves the variable unset."""
        settings = ([] if value is None else [f"{name}={value}"] for value in values)
        self.switch(*(State(variables=setting) for setting in settings), weight=weight)

    def file(self, path, text, mode=0o644):
        """A file of the checkout. One whose text has VALUE is edited now and then."""
        path = at(path)

        def write(digit, time=OLD):
            return Write(path, text.replace(VALUE, digit), time, mode)

        if VALUE not in text:
            self.setup.append(write(""))
            return
        moved = Write(f"{path}.real", write("4").text, OLD, mode)
        edits = [
            [write("2")],
            [write("2")],
            [write("3", None)],
            [Remove(path), write("5")],
            [Touch(path, OLD + 60)],
            [moved, Link(os.path.basename(moved.path), path, hard=False)],
            [Remove(path)],
        ]
        first = [write("1")] if self.chance(0.7) else [Remove(path), write("1")]
        self.switch(State(first), State(self.pick(*edits)), weight=0.5)

    def declaration(self, value=VALUE):
        return f"int {self.name()} = {value};\n"

    def output(self, name):
        """The spelling of a file that the command writes."""
        path = f"{self.pick('out', 'out', 'src')}/{name}"
        self.outputs.append(at(path))
        return self.spell(path)
