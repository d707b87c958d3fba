"""A Helion kernel for a GPU that is not there. Its search measures nothing, and finds $WINNER."""

import os
import types
from unittest import mock

import fake_cuda  # noqa: F401
import helion
import helion.language as hl
import torch
from helion.autotuner import LFBOTreeSearch
from torch._subclasses.fake_tensor import FakeTensorMode

PROPERTIES = types.SimpleNamespace(
    name="NVIDIA H100",
    major=9,
    minor=0,
    multi_processor_count=132,
    warp_size=32,
    regs_per_multiprocessor=65536,
    max_threads_per_multi_processor=2048,
    shared_memory_per_block_optin=232448,
    total_memory=80 << 30,
    L2_cache_size=50 << 20,
)
searches = []
during_search = []


def search(self, *, skip_cache=False):
    searches.append(self)
    for call in during_search:
        call()
    return helion.Config(block_sizes=[int(os.environ.get("WINNER", 64))])


def add(a, b):
    out = torch.empty_like(a)
    for tile in hl.tile(a.size(0)):
        out[tile] = a[tile] + b[tile]
    return out


def tune(size=4096, prepare=lambda bound: None, **settings):
    """The winner's block size, and whether this process searched for it."""
    searches.clear()
    torch.cuda.is_available = lambda: False
    with FakeTensorMode():
        arguments = [torch.empty(size, device="cuda:0") for _ in range(2)]
    torch.cuda.is_available = lambda: True
    bound = helion.kernel(add, **settings).bind(tuple(arguments))
    prepare(bound)
    cache = bound.settings.autotuner_fn(bound, arguments)
    config = cache.autotune(skip_cache=bound.settings.force_autotune)
    return [config.block_sizes[0], bool(searches)]


LFBOTreeSearch.autotune = search
torch.cuda.current_device = lambda: 0
torch.cuda.get_device_properties = lambda device=None: PROPERTIES

# What only a first tuning does takes seconds, and so is done before the jobs are forked.
with mock.patch.dict(os.environ, KERNCACHE_TUNING="off", HELION_SKIP_CACHE="1"):
    tune(autotune_cache="StrictLocalAutotuneCache")
