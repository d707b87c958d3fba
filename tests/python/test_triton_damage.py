"""A damaged kernel is never used or published, whether in Triton's folder, the store or both."""

import pytest

pytestmark = pytest.mark.usefixtures("triton")

DAMAGING = """
    from small_kernels import *
    from pathlib import Path

    def again():
        compiled.clear()
        fill.device_caches.clear()
        return compile_fill()

    def edit(path, change):
        data = path.read_bytes()
        path.chmod(0o644)
        path.write_bytes(change(data))

    def edit_group(change):
        fields = json.loads(group.read_text())
        change(fields)
        group.write_text(json.dumps(fields))

    first = again()
    folder = Path(first.metadata_group["fill.cubin"]).parent
    cubin, group = folder / "fill.cubin", folder / "__grp__fill.json"
    flip = lambda data: data[:2000] + bytes([data[2000] ^ 1]) + data[2001:]
    damages = {
        "cut": lambda: edit(cubin, lambda data: data[:1024]),
        "end": lambda: edit(cubin, lambda data: data[:-20]),
        "zeroed": lambda: edit(cubin, lambda data: data[:1024].ljust(len(data), b"\\0")),
        "missing": cubin.unlink,
        "unlisted": lambda: edit_group(lambda fields: fields["child_paths"].pop("fill.cubin")),
        "no list": lambda: edit_group(lambda fields: fields.update(child_paths=["fill.json"])),
    }
    foreign = bool(os.environ["FOREIGN"])
    if not foreign:
        damages["altered"] = lambda: edit(cubin, flip)
        damages["metadata"] = lambda: edit(folder / "fill.json", lambda data: data + b" ")
    for name, damage in damages.items():
        if foreign:
            edit_group(lambda fields: fields.pop("kerncache_digests"))
            again()
            assert not compiled, "a whole kernel that Triton wrote by itself is used"
        damage()
        if store := os.environ["STORE"]:
            for path in Path(store).rglob("fill.cubin"):
                edit(path, lambda data: data[:1024])
        same = again().kernel == first.kernel
        compiles = len(compiled)
        say([name, same, compiles, again().kernel == first.kernel and not compiled])
"""


@pytest.mark.parametrize(
    ("store_too", "foreign"),
    [(False, False), (True, False), (True, True)],
    ids=["folder", "folder and store", "a folder without digests and the store"],
)
def test_damage_is_never_used(python, own_daemon, store_too, foreign):
    node = own_daemon()
    variables = {"STORE": node.cache / "store" if store_too else "", "FOREIGN": "1" * foreign}
    reports = python(DAMAGING, KERNCACHE_SOCKET=node.socket, **variables).finish()
    assert len(reports) == (6 if foreign else 8)
    assert reports == [[name, True, int(store_too), True] for name, *_ in reports]
