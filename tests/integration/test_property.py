"""Mutates an include tree at random, and compares every result with a plain compile."""

import os
import random
import shutil

import pytest
from harness import value_of

NAMES = ["a.h", "b.h", "c.h", "sub/d.h", "sub/deep/e.h"]
FOLDERS = ["near", "one", "two", "three"]


class Tree:
    """Each header adds a number to a sum, and may include those after it. Two copies of the tree
    drift apart, so that each is offered the other's entries."""

    def __init__(self, root, rng):
        self.root, self.rng = root, rng
        (root / "near").mkdir(parents=True)
        body = "".join(f'#include "{name}"\n' for name in NAMES[:2])
        (root / "near/m.c").write_text(f"int value(void) {{ return 0\n{body}; }}\n")
        for name in NAMES:
            self.write("three", name)

    def text(self, name):
        lines = [f"+ {self.rng.randrange(100, 104) * 7 ** NAMES.index(name)}"]
        for later in NAMES[NAMES.index(name) + 1 :]:
            spelled = self.rng.choice([f"<{later}>", f'"{later}"'])
            forms = [f"#include {spelled}", f"#if __has_include({spelled})\n+ 1\n#endif", ""]
            lines.append(self.rng.choice(forms))
        return "\n".join(lines) + "\n"

    def pick(self):
        return self.rng.choice(FOLDERS), self.rng.choice(NAMES)

    def place(self, folder, name):
        path = self.root / folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        return path

    def write(self, folder, name):
        self.place(folder, name).write_text(self.text(name))

    def edit_in_disguise(self, folder, name):
        path = self.root / folder / name
        if path.is_file():
            before = path.stat()
            path.write_text(f"+ {self.rng.randrange(1, 10)}" + path.read_text()[3:])
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def remove(self, folder, name):
        if folder != "three" or self.rng.random() < 0.1:
            (self.root / folder / name).unlink(missing_ok=True)

    def remove_folder(self, folder, _):
        if folder in ("one", "two"):
            shutil.rmtree(self.root / folder, ignore_errors=True)

    def link(self, folder, name):
        path = self.place(folder, name)
        path.symlink_to(os.path.relpath(self.root / self.pick()[0] / name, path.parent))

    def nothing(self, *_):
        pass

    def mutate(self):
        moves = [self.write, self.write, self.edit_in_disguise, self.remove, self.remove_folder]
        self.rng.choice([*moves, self.link, self.nothing, self.nothing])(*self.pick())

    def arguments(self):
        return ["near/m.c", "--", "-Ione", f"-I{self.root}/two", "-isystem", f"{self.root}/three"]


def explore(kc, seed, steps):
    rng = random.Random(seed)
    trees = [Tree(kc.dir / "left", rng)]
    trees.append(Tree(kc.dir / "right", random.Random(seed)))
    outcomes = set()
    for step in range(steps):
        tree = rng.choice(trees)
        tree.mutate()
        source, _, *flags = tree.arguments()
        command = ["gcc", "-shared", "-fPIC", source, "-Inear", *flags, "-o", kc.dir / "plain.so"]
        plain = kc.run(*command, cwd=tree.root, status=None)
        where = f"seed {seed}, step {step}"
        if plain.returncode:
            failed = kc.cli("build", *tree.arguments(), cwd=tree.root, status=1)
            assert failed.stderr.startswith(plain.stderr), where
            tree.write("three", rng.choice(NAMES))
        else:
            module = kc.build(*tree.arguments(), cwd=tree.root)
            assert module.value == value_of(kc.dir / "plain.so"), where
            outcomes.add(module.outcome)
    assert outcomes == {"built", "hit"}


@pytest.mark.parametrize("seed", [1, 2])
def test_every_result_matches_a_plain_compile(kc, seed):
    explore(kc, seed, 50)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3, 13))
def test_every_result_matches_a_plain_compile_at_length(kc, seed):
    explore(kc, seed, 200)
