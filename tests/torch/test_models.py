"""A pretrained model from Hugging Face, with Inductor's C++ kernels."""

import os
from pathlib import Path

import pytest

MODEL = Path(os.environ.get("KERNCACHE_TOOLS", "/nonexistent"), "model")
pytestmark = [
    pytest.mark.torch,
    pytest.mark.skipif(not MODEL.exists(), reason="scripts/test downloads the model"),
]

ENCODE = """
    import transformers

    model = transformers.AutoModel.from_pretrained(os.environ["MODEL"], num_hidden_layers=1).eval()
    tokens = torch.randint(model.config.vocab_size, (2, 16))
    with torch.no_grad():
        check(lambda tokens: model(tokens).last_hidden_state, tokens)
"""


def test_a_pretrained_encoder_needs_no_compile_in_a_fresh_folder(job):
    model = {"MODEL": MODEL, "HF_HUB_OFFLINE": 1}
    assert job(ENCODE, **model).said == ["miss"]
    fresh = job(ENCODE, KERNCACHE_REQUIRE_HIT=1, **model)
    assert (fresh.said, fresh.warnings) == (["hit"], [])
    assert list(fresh.folder.rglob("*.so"))
