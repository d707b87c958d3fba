"""Turns a seed into steps: checkouts of a random project, and builds with changes between them."""

import os
import re
import shutil
from random import Random

import ingredients
from actions import GENERATED_MARK, OLD, ROOT, Compile, Folder, Link, Remove, Swap, Write
from project import ESCAPED, FIRST, HERE, NAME, OTHER, OUTPUT, VALUE, Project, State, at

NVCC_EVERY = 1000  # the last seed of every so many compiles with nvcc

PLAIN_NAMES = ["alice", "bobby", "carol", "a", "ab", "work/tree", "deep/er/still", "x" * 70]
ODD_NAMES = [
    *["my tree", "my  tree ", "josé", "日本", "it's", 'say"so', "$HOME", "a$$b", "no#1", "a,b"],
    *["k=v", "a:b", "back\\slash", "50%", "-dash", "@at", "(x)", "a*", "tab\there", "a;b"],
    *["src", "out", "m.c", "usr/include", "site-packages", "latin\udce9", ".hidden", "~"],
]
SUFFIXES = {"-S": ".s", "-E": ".i", "-c": ".o", "-shared": ".so", "-M": ".d", "-MM": ".d"}


def checkout_names(p):
    """Up to four names. One may be the start of another, or lie within another."""
    names = []
    count = p.pick(2, 3, 3, 4)
    while len(names) < count:
        name = p.pick(*(ODD_NAMES if p.chance(0.3) else PLAIN_NAMES))
        if names and p.chance(0.2):
            name = p.pick(*names) + p.pick("2", "-old", " copy", "/nested", "/src/vendor", ".d")
        if name not in names:
            names.append(name)
    p.random.shuffle(names)
    return [f"{ROOT}/{name}" for name in names]


def odd_spelling(p, checkout):
    below = checkout.removeprefix(ROOT)
    detour = f"{ROOT}/elsewhere/..{below}"
    return p.pick(f"{checkout}/", f"{checkout}/.", f"{checkout}/out/..", f"{ROOT}/{below}", detour)


def finish_source(p):
    """Writes the source, and returns the words that name it and the file for standard input."""
    path = f"src/{p.stem}{p.suffix}"
    text = "".join(p.lines) + p.declaration()
    if p.chance(0.04):
        text = p.pick("", "\ufeff") + text.replace("\n", p.pick("\r\n", "\r"))
    p.file(path, text)
    if p.links_only and p.mode == "-shared":
        return [], ""
    if p.stem == "main":
        return [p.spell(path)], ""
    if p.compiler != "nvcc" and p.chance(0.03):
        # Generated code, which names the file that it was made from.
        p.file("src/m.S", f'#include "parts.h"\n.file "{HERE}/src/m.y"\n.ascii __FILE__\n')
        p.file("src/parts.h", f".long {VALUE}\n")
        return [p.spell("src/m.S")], ""
    if p.compiler == "nvcc" or p.chance(0.93):
        return [p.spell(path)], ""
    if p.chance(0.5):
        return ["-iquote", p.spell("src"), "-x", "c", "-"], at(path)
    p.setup.append(Link(f"m{p.suffix}", at("src/alias.txt")))
    return ["-x", "c", p.spell("src/alias.txt")], ""


def finish_output(p):
    suffix = SUFFIXES.get(p.mode, ".out")
    if p.mode == "-fsyntax-only":
        return []
    if p.mode in ("-S", "-c") and p.compiler != "nvcc" and p.chance(0.04):
        p.file("lib/second.c", p.declaration())
        p.inputs.append(p.spell("lib/second.c"))
    elif p.chance(0.8) or p.mode == "-shared":
        path = p.output(OUTPUT + suffix)
        return ["-o", path] if p.chance(0.9) or p.compiler == "nvcc" else [f"-o{path}"]
    if p.mode in ("-S", "-c"):
        p.outputs.append(f"{p.cwd}/m{suffix}")
    return ["-o", "-"] if p.mode == "-S" and p.chance(0.3) else []


def existing_output(p):
    """Steps that leave something where the command writes."""
    path = p.pick(*p.outputs)
    other = f"{os.path.dirname(path)}/other-{os.path.basename(path)}"
    old = "an older and rather longer output\n" * p.pick(0, 1, 99)
    steps = p.pick(
        [],
        [],
        [],
        [Write(path, old)],
        [Write(path, old, OLD, p.pick(0o600, 0o755, 0o444, 0o666))],
        [Write(other, old), Link(other, path, hard=True)],
        [Write(other, old), Link(os.path.basename(other), path)],
        [Remove(other), Link(other, path)],
        p.pick([Folder(path)], [Link(at(f"src/m{p.suffix}"), path, hard=True)], []),
    )
    return [Remove(path), *steps]


def c_project(random):
    p = Project(random, random.choices(["gcc", "g++", "clang"], [90, 6, 4])[0])
    if p.compiler == "gcc" and p.chance(0.7):
        p.suffix = ".c"
    functions, weights = zip(*ingredients.INGREDIENTS.items(), strict=True)
    chosen = random.choices(functions, weights, k=p.pick(1, 2, 2, 3, 3, 4))
    if p.chance(0.15):
        # A tidy build in its own checkout, so that many of these hit.
        p.cwd, p.foreign_share = p.pick(HERE, at("out")), 0
        chosen[0] = p.pick(
            *[ingredients.mapped_debug_information] * 2, ingredients.another_output_name
        )
        del chosen[2:]
    for function in dict.fromkeys(chosen):
        function(p)
        p.ingredients.append(function.__name__)
    return p


def generated_project(random):
    """As load_inline() builds. Only messages may differ, and no code here has one."""
    p = Project(random, "g++")
    p.stem, p.suffix, p.mode = "main", ".cpp", p.pick("-S", "-c")
    p.ingredients.append("generated")
    p.file("src/build.ninja", "")
    p.add(GENERATED_MARK)
    for function in random.sample(ingredients.WITHOUT_LINE_TABLES, p.pick(1, 2, 3)):
        function(p)
        p.ingredients.append(function.__name__)
    return p


def cuda_project(random):
    """PTX and cubins, since nvcc's objects have the name of a temporary file."""
    p = Project(random, "nvcc")
    p.ingredients.append("nvcc")
    p.suffix, p.mode = ".cu", p.pick("-ptx", "-cubin")
    one, two = p.folder(), p.folder()
    p.file(f"{two}/k.h", f"#define K {p.pick('3', 'sizeof(__FILE__)')}\n")
    p.lines.append("#include <k.h>\n")
    p.lines.append(p.pick("", "static ") + "__global__ void k(int *p) { *p = K; }\n")
    p.lines.append("void start() { k<<<1, 1>>>(0); }\n")
    p.add(f"-I{p.spell(one)}", f"-I{p.spell(two)}")
    shadow = at(f"{one}/k.h")
    p.switch(State([Remove(shadow)]), State([Write(shadow, "#define K 4\n")]))
    p.add(*p.pick([], ["-lineinfo"], ["-rdc=true"], ["-MD", "-MF", p.output("k.d")]))
    p.variable("NVCC_APPEND_FLAGS", None, "-lineinfo")
    p.output_names = ["m", "4711-tmp"]
    toolkit = os.path.dirname(os.path.dirname(shutil.which("nvcc") or "/usr/bin/nvcc"))
    p.programs = [f"{folder}/bin/nvcc" for folder in (toolkit, os.path.realpath(toolkit))]
    return p


class Scenario:
    def __init__(self, seed):
        random = Random(seed)
        with_nvcc = seed % NVCC_EVERY == NVCC_EVERY - 1
        make_project = generated_project if random.random() < 0.06 else c_project
        self.p = p = cuda_project(random) if with_nvcc else make_project(random)
        output = finish_output(p)
        source, self.stdin = finish_source(p)
        self.last_words = [p.mode, *source, *p.inputs, *output]
        self.checkouts = checkout_names(p)
        self.other = self.checkouts[0]
        self.output_name = p.output_names[0]
        self.umask = 0o022
        self.existing_share = p.pick(0, 0, 0.5)
        self.steps = [Folder(f"{ROOT}/elsewhere"), *p.once]
        for checkout in self.checkouts:
            self.add(checkout, p.setup)
            for switch in p.switches:
                self.add(checkout, switch.state.steps)
        self.places = list(self.checkouts)
        if p.chance(0.15):
            self.places.append(odd_spelling(p, p.pick(*self.checkouts)))
        self.link = f"{ROOT}/{p.pick('link', 'a-much-longer-link', 'l')}"
        if p.chance(p.link_share):
            self.places.append(self.link)
            self.point_link()
        self.place = p.pick(*self.places, self.places[-1])
        self.compile()
        for _ in range(4 if with_nvcc else random.randint(5, 10)):
            self.change()
            self.compile()

    def add(self, checkout, steps):
        escaped = re.sub(r"""[\s'"\\]""", r"\\\g<0>", checkout)
        first = self.checkouts[0]
        name = os.path.basename(first)
        table = str.maketrans(
            {HERE: checkout, ESCAPED: escaped, FIRST: first, NAME: name, OTHER: self.other}
            | {OUTPUT: self.output_name}
        )
        self.steps += [step.filled(lambda text: text.translate(table)) for step in steps]

    def point_link(self):
        """Points the link through which a checkout can be reached at any of them."""
        target = self.p.pick(*self.checkouts)
        relative = target.removeprefix(f"{ROOT}/")
        self.steps.append(Link(self.p.pick(target, f"./{relative}"), self.link))

    def move(self):
        self.place = self.p.pick(*(place for place in self.places if place != self.place))

    def flip(self):
        """Changes a switch here, or in every checkout, as a pull does."""
        p = self.p
        switch = p.random.choices(p.switches, [switch.weight for switch in p.switches])[0]
        switch.position += p.random.randrange(1, len(switch.states))
        switch.position %= len(switch.states)
        for checkout in self.checkouts if p.chance(0.4) else [self.place]:
            self.add(checkout, switch.state.steps)

    def change(self):
        p = self.p
        moves = p.chance(0.6)
        if moves:
            self.move()
        if p.chance(0.2 if moves else 0.8):
            self.flip()
        if len(p.output_names) > 1 and p.chance(0.6):
            self.output_name = p.pick(*p.output_names)
        if p.outputs and p.chance(self.existing_share):
            self.add(self.place, existing_output(p))
        if self.place == self.link and p.chance(0.4):
            self.point_link()
        one, other = self.checkouts[:2]
        if p.chance(0.04) and not (one.startswith(other) or other.startswith(one)):
            self.steps.append(Swap(one, other))
        if p.chance(0.04):
            self.umask = p.pick(0o022, 0o077, 0o002)

    def compile(self):
        p = self.p
        words = [word for switch in p.switches for word in switch.state.words]
        variables = tuple(word for switch in p.switches for word in switch.state.variables)
        self.other = p.pick(self.place, p.pick(*self.places))
        argv = (p.pick(*p.programs) if p.programs else p.program, *words, *self.last_words)
        self.add(self.place, [Compile(p.cwd, argv, variables, self.stdin, self.umask)])
