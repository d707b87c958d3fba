"""The memo of triton_key()."""

import pytest

pytestmark = pytest.mark.usefixtures("triton")


def test_a_later_process_gets_tritons_key_without_reading_its_library(python):
    code = """
        import sys, triton
        opened = []
        sys.addaudithook(lambda event, args: event == "open" and opened.append(str(args[0])))
        print(triton.runtime.autotuner.triton_key())
        print(int(any(path.endswith("libtriton.so") for path in opened)))
    """
    stock = python(code, KERNCACHE_DISABLE="1")
    python(code).finish()
    key, read_library = stock.finish()
    assert read_library
    assert python(code).finish() == [key, 0]


def test_any_change_to_the_installation_gives_tritons_new_key(python):
    """On a copy of Triton's sources, with a small file in place of its library."""
    code = """
        import os, shutil, time, triton
        from pathlib import Path
        from triton.runtime import cache

        root = Path("copy/triton").absolute()
        for part in ("compiler", "language", "runtime"):
            shutil.copytree(Path(triton.__file__).parent / part, root / part)
        (root / "_C").mkdir()
        (root / "_C/libtriton.so").write_bytes(b"one")
        (root / "loop").symlink_to(root)
        (root / "dangling").symlink_to("nowhere")
        triton.__file__, cache.__file__ = str(root / "__init__.py"), str(root / "runtime/cache.py")

        def edit(path, change):
            before = path.stat()
            path.write_bytes(change(path.read_bytes()))
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

        def key():
            cache.triton_key.cache_clear()
            return cache.triton_key()

        hashed = []
        sys.addaudithook(lambda event, args: "libtriton.so" in str(args) and hashed.append(event))
        for change in (
            lambda: None,
            lambda: edit(root / "compiler/errors.py", bytes.swapcase),
            lambda: (root / "language/added.py").write_text("x = 1"),
            lambda: (root / "compiler/errors.py").unlink(),
            lambda: edit(root / "_C/libtriton.so", bytes.upper),
        ):
            change()
            keys = [key()]
            deadline = time.monotonic() + 10
            while hashed and time.monotonic() < deadline:  # until the stamps are old enough
                hashed.clear()
                keys.append(key())
            assert not hashed
            assert set(keys) == {stock_key.__wrapped__()}
            print(keys[0])
    """
    prelude = """
        import sys, kerncache
        from triton.runtime.cache import triton_key as stock_key
        kerncache.enable()
    """
    keys = python(prelude + code, run=False).finish()
    assert len(set(keys)) == 5


def test_a_key_that_was_computed_during_a_change_is_not_kept(python):
    code = """
        import time
        from pathlib import Path
        from kerncache.adapters.triton import _key

        Path("package").mkdir()
        file = Path("package/file").absolute()
        file.write_text("old")
        root = str(file.parent)
        while not _key._past_racy_window(_key._stamps(root), time.time_ns()):
            time.sleep(0.01)

        def racing():
            Path("package/brief").touch()
            return "wrong"

        print(_key.memoized(racing, root))
        Path("package/brief").unlink()
        print(_key.memoized(lambda: "right", root))
        print(_key.memoized(lambda: "not computed", root))

        # A file that is young may change again with no change to its stamp.
        file.write_text("new")
        time.time_ns = lambda: file.stat().st_ctime_ns
        print(_key.memoized(lambda: "first", root))
        print(_key.memoized(lambda: "second", root))
    """
    assert python(code).finish() == ["wrong", "right", "right", "first", "second"]
