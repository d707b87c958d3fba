"""Where the adapter looks for PyTorch's names, and how it keeps its own faults from the job."""

import contextlib
from collections.abc import Iterator

from ..._errors import Error, MissError
from ..._fallback import fall_back
from .._seams import Seams

seams = Seams("PyTorch", importers=("torch._inductor.", "torch._functorch."))


@contextlib.contextmanager
def contained(instead: str) -> Iterator[None]:
    """Ends the block at an exception, with one warning that says what happens `instead`."""
    try:
        yield
    except MissError:
        raise
    except Error as error:
        fall_back(f"PyTorch: {instead}", error, instead)
    except Exception as error:
        fall_back(f"PyTorch: {instead}", f"cannot adapt this PyTorch ({error!r})", instead)
