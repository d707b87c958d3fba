"""Compiled graphs go through the store."""

import pytest

pytestmark = pytest.mark.torch

TRAIN = "check(product, matrix(grad=True), matrix())\n"


def test_a_fresh_folder_hits_forward_and_backward(job):
    assert job(TRAIN).said == ["miss"]
    assert job(TRAIN, KERNCACHE_REQUIRE_HIT=1).said == ["hit"]
