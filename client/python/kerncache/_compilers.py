"""Sends the compilers that a running Python starts to the launcher, as `kerncache run` would."""

import json
import os
import subprocess

from ._fallback import fall_back
from ._native import prefix


def catch_compilers() -> None:
    """Every later child loads the preloaded library, and one that is a compiler catches itself."""
    try:
        command = [os.path.join(prefix(), "bin", "kerncache"), "env", "--json"]
        strict = os.environ | {"KERNCACHE_STRICT": "1"}
        done = subprocess.run(command, env=strict, capture_output=True, text=True)
        if done.returncode:
            raise OSError(done.stderr.strip().removeprefix("kerncache: "))
        os.environ["LD_PRELOAD"] = json.loads(done.stdout)["LD_PRELOAD"]
    except (ImportError, OSError) as error:
        fall_back("compilers", error, "compilers run without the cache")
