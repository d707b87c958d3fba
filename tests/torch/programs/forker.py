"""Imports and warms up PyTorch once, and then runs each job in a forked child."""

import torch
import torch._inductor.compile_fx
from forking import serve


def warm_up():
    """Does what only a first compile does. After a backward pass, no child could have one."""
    with torch.compiler.config.patch(force_disable_caches=True):
        torch.compile(lambda a: a @ a)(torch.ones(2, 2))
    torch._dynamo.reset()
    torch._dynamo.utils.counters.clear()
    torch._inductor.codecache.CacheBase.get_system()
    torch._inductor.codecache.torch_key()


warm_up()
serve()
