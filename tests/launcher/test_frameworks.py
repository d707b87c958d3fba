"""The real frameworks under `kerncache run`: a second build, in a new folder, runs no compiler."""

import json
import shutil
from importlib.util import find_spec

import pytest
from launching import needs_nvcc, run_program


@pytest.mark.torch
def test_a_pytorch_extension(launch):
    cold, warm = (run_program(launch, "extension", folder) for folder in ("one", "other"))
    assert cold.result == warm.result == "[0.0, 2.0, 4.0]"
    assert (cold.grew, warm.grew) == ({"built": 2}, {"hit": 2})


@pytest.mark.torch
def test_torch_compile_on_the_cpu(kc, launch):
    """Inductor asks for debug information, which ties an entry to its folder. It preprocesses
    one header in a new temporary folder each time."""
    cold = run_program(launch, "inductor", "one")
    shutil.rmtree(kc.dir / "one")
    warm = run_program(launch, "inductor", "one")
    assert cold.result == warm.result == "[0.0, 2.0, 4.0]"
    assert set(cold.grew) == {"built"} and set(warm.grew) == {"hit", "built"}
    assert warm.grew["hit"] >= 2 and warm.grew["built"] == 1
    misses = json.loads(kc.cli("why", "--limit", 0, "--json").stdout)
    *_, latest = (miss for miss in misses if miss["key"])
    (entry,) = json.loads(kc.cli("show", "--json", latest["key"]).stdout)
    assert "-E" in entry["commands"][0]


@pytest.mark.torch
def test_torch_compile_in_a_new_folder_when_relocation_is_forced(launch):
    env = {"KERNCACHE_RELOCATE": "force"}
    cold, warm = (run_program(launch, "inductor", name, env=env) for name in ("one", "other"))
    assert cold.result == warm.result == "[0.0, 2.0, 4.0]"
    assert cold.grew["built"] > 0 and set(warm.grew) == {"hit"}


@pytest.mark.slow
@needs_nvcc
@pytest.mark.skipif(not find_spec("flashinfer"), reason="needs FlashInfer")
def test_a_flashinfer_module(launch):
    cold, warm = (run_program(launch, "flashinfer", folder) for folder in ("one", "other"))
    assert cold.result == warm.result == "True"
    assert set(cold.grew) == {"built"} and warm.grew == {"hit": cold.grew["built"]}
