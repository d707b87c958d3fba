"""The launcher against the plain compiler, in random scenarios. fuzz.py runs more of them."""

import pytest
from fuzz import differences, summary
from harness import NVCC
from scenarios import NVCC_EVERY
from twins import Twins


def check(world, seeds):
    twins = Twins(world)
    for report in differences(twins, seeds, shrink_plays=80):
        if report:
            pytest.fail(report, pytrace=False)
    print(summary(twins.counts))
    return twins.counts


def assert_enough_hits(counts):
    """A cache that never hits would show no difference either."""
    total = counts["comparisons"]
    assert counts["hit in place"] + counts["relocated hit"] > 0.45 * total
    assert counts["relocated hit"] > 0.03 * total
    assert counts["plain runs that vary"] < 0.02 * total


@pytest.mark.parametrize("first", [0, 31])
def test_random_scenarios_match_the_plain_compiler(kc, first):
    assert_enough_hits(check(kc, range(first, first + 30)))


@pytest.mark.slow
def test_many_random_scenarios_match_the_plain_compiler(kc):
    assert_enough_hits(check(kc, range(100, 900)))


@pytest.mark.slow
@pytest.mark.skipif(not NVCC, reason="nvcc is not in PATH")
def test_random_scenarios_match_plain_nvcc(kc):
    counts = check(kc, range(NVCC_EVERY - 1, 8 * NVCC_EVERY, NVCC_EVERY))
    assert counts["hit in place"] + counts["relocated hit"] > 0.3 * counts["comparisons"]
