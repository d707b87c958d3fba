"""On an emulated machine, pip takes the wheel, and its programs cache a build."""

import json
import sys

from harness import ROOT


def test_the_wheel_installs_and_catches_a_compiler(world):
    (wheel,) = (ROOT / "wheelhouse").glob("*.whl")
    target = world.root / "target"
    world.run(sys.executable, "-m", "pip", "install", "--target", target, wheel, timeout=600)
    world.kerncache = target / "bin/kerncache"
    world.on_demand()
    world.write("a.c", "int main(void) { return 42; }")
    world.cli("run", "sh", "-c", "gcc a.c && rm a.out && gcc a.c && ./a.out", status=42)
    assert json.loads(world.cli("stats", "--json").stdout)["hits"] == 1
    example = ROOT / "examples/python/extension.py"
    assert (
        "triple(14) = 42" in world.run(sys.executable, example, env={"PYTHONPATH": target}).stdout
    )
