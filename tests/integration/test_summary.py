"""The last lines of scripts/test, made from what the real pytest, CTest and Criterion report."""

import sys

import pytest
from harness import ROOT

PYTHON_TESTS = """
import pytest
def test_good(): pass
def test_gpu(): pytest.skip("no GPU: none")
@pytest.mark.parametrize("number", [1, 2])
def test_root(number): pytest.skip("needs root")
"""
C_TESTS = """
#include <criterion/criterion.h>
Test(suite, one) { cr_assert(1); }
Test(suite, two) { cr_assert(1); }
Test(suite, three) { cr_skip_test("needs root"); }
"""


@pytest.fixture
def group(world):
    (folder := world.dir / "reports" / "group").mkdir(parents=True)
    return folder


def summary(world, status, **env):
    done = world.run(
        sys.executable, ROOT / "tests/lib/summary.py", "reports", env=env, status=status
    )
    return done.stdout.splitlines()


def test_in_ci_only_a_gpu_excuses_a_skip(world, group):
    world.write("test_some.py", PYTHON_TESTS)
    world.write("test_none.py", "import pytest; pytest.importorskip('absent', reason='needs it')")
    world.run(sys.executable, "-m", "pytest", f"--junitxml={group}/a.xml")
    assert summary(world, 0) == [
        "Skipped 2: needs root",
        "Skipped 1: needs it",
        "Skipped 1: no GPU: none",
        "1 passed, 0 failed, 4 skipped",
    ]
    *failures, skips, total = summary(world, 1, CI="true")
    assert (skips, total) == ("Skipped 1: no GPU: none", "1 passed, 3 failed, 1 skipped")
    assert "test_root[2] was skipped, which CI does not allow: needs root" in failures[-1]


def test_criterions_tests_count_one_by_one(world, group):
    world.run("gcc", world.write("tests.c", C_TESTS), "-lcriterion", "-o", "tests")
    world.write("CTestTestfile.cmake", "add_test(program ./tests --jobs=1)")
    world.run("ctest", "--output-junit", group / "a.xml", env={"CRITERION_VERBOSITY_LEVEL": 1})
    assert summary(world, 0) == ["Skipped 1: needs root", "2 passed, 0 failed, 1 skipped"]
    assert summary(world, 1, CI="true")[-1] == "2 passed, 1 failed, 0 skipped"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.xml": "<testcase name='a'><failure/></testcase>", "failed": ""}, "a"),
        ({"a.xml": "<testcase name='a'><error/></testcase>"}, "a"),
        ({"a.xml": ""}, "a runner left no report"),
        ({"failed": ""}, "a command outside the tests, such as the build"),
        ({}, "no test ran"),
    ],
)
def test_each_kind_of_failure_counts_once(world, group, files, cause):
    for name, text in files.items():
        (group / name).write_text(text)
    assert summary(world, 1) == [f"Failed in group: {cause}", "0 passed, 1 failed, 0 skipped"]
