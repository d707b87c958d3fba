"""Profiling scopes in kernels on a GPU."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from kerncache.kernel import Trace, profile_flags

pytestmark = pytest.mark.gpu
EXAMPLE = Path(__file__).resolve().parents[2] / "examples/scopes/reduce.cu"

PROGRAM = """
#include <kerncache/scopes.h>
__global__ void spin(long long cycles)
{
    KC_SCOPE("kernel");
    if (threadIdx.x % 2)
        return;
    if (blockIdx.x == 3)
        KC_SCOPE_ENTER("forgotten");
    KC_SCOPE("spin");
    for (long long start = clock64(); clock64() - start < cycles;) {}
}
int main(int, char **argv)
{
    spin<<<atoi(argv[1]), 64>>>(atoi(argv[2]));
    KC_PROFILE_SAVE("first.kctrace");
    spin<<<1, 32>>>(0);
}
"""


def by_name(trace):
    return {scope["name"]: scope for scope in trace.summary()["scopes"]}


def test_a_module_with_two_scopes_saves_its_trace_at_exit(tmp_path):
    module = tmp_path / "reduce.so"
    flags = ["-arch=native", "-shared", "-Xcompiler=-fPIC", *profile_flags()]
    subprocess.run(["nvcc", *flags, EXAMPLE, "-o", module], check=True)
    script = f"import ctypes; f = ctypes.CDLL('{module}').reduce; print(f(1 << 22), f(1 << 22))"
    variables = {**os.environ, "KERNCACHE_TRACE_DIR": str(tmp_path)}
    totals = subprocess.check_output([sys.executable, "-c", script], env=variables).split()
    assert list(map(int, totals)) == [14 << 20] * 2

    trace = Trace(tmp_path)
    print(trace.table())
    scopes, summary = by_name(trace), trace.summary()
    assert {name: s["count"] for name, s in scopes.items()} == {
        "reduce": 2,
        "accumulate": 512,
        "combine": 512,
    }
    assert summary["dropped"] == summary["unpaired"] == 0
    assert scopes["accumulate"]["median_cycles"] > 5 * scopes["combine"]["median_cycles"] > 0

    trace.write_chrome(tmp_path / "timeline.json")
    events = json.loads((tmp_path / "timeline.json").read_text())["traceEvents"]
    calls = [event for event in events if event["name"] == "reduce"]
    warps = [event for event in events if event["name"] == "accumulate"]
    assert {warp["args"]["block"] for warp in warps} == set(range(64))
    for call in calls:  # the two clocks agree to some microseconds
        assert sum(-20 < warp["ts"] - call["ts"] < call["dur"] + 20 for warp in warps) == 256


@pytest.fixture(scope="module")
def spin(tmp_path_factory):
    """Runs PROGRAM, with room for 65,536 records, and returns the folder of its traces."""
    folder = tmp_path_factory.mktemp("spin")
    (folder / "spin.cu").write_text(PROGRAM)
    flags = ["-arch=native", "-DKC_PROFILE_GPU_RECORDS=65536", *profile_flags()]
    subprocess.run(["nvcc", *flags, "spin.cu"], cwd=folder, check=True)

    def launch(blocks, cycles):
        traces = tmp_path_factory.mktemp("traces")
        subprocess.run([folder / "a.out", str(blocks), str(cycles)], cwd=traces, check=True)
        return traces

    return launch


def test_cycles_are_exact_and_a_forgotten_exit_is_reported(spin):
    traces = spin(8, 1_000_000)
    scopes = by_name(Trace(traces / "first.kctrace"))
    assert scopes["spin"]["count"] == scopes["kernel"]["count"] == 16
    assert 1_000_000 <= scopes["spin"]["median_cycles"] < 1_002_000
    assert 0.3 < 1_000_000 / scopes["spin"]["median_ns"] < 3.5  # GHz
    assert scopes["forgotten"]["never_exited"] == 2
    assert by_name(Trace(traces))["spin"]["count"] == 17


def test_a_full_pool_counts_what_it_drops(spin):
    path = spin(100_000, 0) / "first.kctrace"
    kept = sum(line[0] in "+-" for line in path.read_text().splitlines())
    assert 32_768 < kept <= 65_536
    assert kept + Trace(path).summary()["dropped"] == 200_000 * 4 + 2
