"""Enables kerncache in a Python that has this folder on its PYTHONPATH.

That may be any Python, 2.7 too, and it may not have the package installed.
"""

import os
import sys

_HERE = os.path.dirname(os.path.abspath(__file__))


def _run_hidden_sitecustomize():
    # type: () -> None
    places = [at for at, folder in enumerate(sys.path) if os.path.abspath(folder) == _HERE]
    sys.path[:] = [folder for at, folder in enumerate(sys.path) if at not in places]
    this = sys.modules.pop("sitecustomize")
    try:
        globals()["_keep"] = this  # Python 2 empties a module that nothing refers to
        __import__("sitecustomize")
    except ImportError as error:
        if "sitecustomize" not in str(error):
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)
        sys.path.insert(places[0] if places else 0, _HERE)


def _enable():
    # type: () -> None
    try:
        from kerncache import enable
    except ImportError:
        # Take this package alone from its folder: its neighbours belong to another environment.
        sys.modules.pop("kerncache", None)  # any folder of that name imports as an empty package
        sys.path.insert(0, os.path.dirname(os.path.dirname(_HERE)))
        try:
            from kerncache import enable
        finally:
            del sys.path[0]
    enable()


try:
    _run_hidden_sitecustomize()
finally:
    if os.environ.get("KERNCACHE_PYTHON") == "1" and sys.hexversion >= 0x030A0000:
        _enable()
