"""A kernel's group of files in Triton's own folder, and whether it is whole.

Triton syncs nothing and checks nothing, so a crash can leave any file cut short. The adapter adds
each file's digest to the group's JSON, under a key that Triton ignores.
"""

import contextlib
import hashlib
import json
import os
import struct
from dataclasses import dataclass

Paths = dict[str, str]

_DIGESTS = "kerncache_digests"
_ADOPTED = "kerncache_adopted"
_BINARIES = {"cuda": ".cubin", "hip": ".hsaco"}
_SHT_NOBITS = 8


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@dataclass(frozen=True)
class LocalGroup:
    """What the group's JSON says. `digests` is None if Triton wrote it without the adapter."""

    paths: Paths
    digests: dict[str, str] | None
    adopted: bool = False  # the store lacked it

    @staticmethod
    def read(folder: str, filename: str) -> "LocalGroup | None":
        try:
            with open(os.path.join(folder, f"__grp__{filename}"), "rb") as file:
                fields = json.load(file)
            paths = fields["child_paths"]
            if filename in paths and all(isinstance(path, str) for path in paths.values()):
                return LocalGroup(paths, fields.get(_DIGESTS), _ADOPTED in fields)
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            pass
        return None

    def to_json(self) -> str:
        mark = {_ADOPTED: True} if self.adopted else {}
        return json.dumps({"child_paths": self.paths, _DIGESTS: self.digests, **mark})

    def is_whole(self, filename: str) -> bool:
        """Reads every file. Without digests, only a file's form can be checked."""
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            files = {name: read(path) for name, path in self.paths.items()}
            if self.digests is not None:
                return self.digests == {name: digest(data) for name, data in files.items()}
            backend = json.loads(files[filename]).get("target", {}).get("backend")
            return any(name.endswith(_BINARIES.get(backend, "")) for name in files) and all(
                _is_well_formed(name, data) for name, data in files.items()
            )
        return False


def read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _is_well_formed(name: str, data: bytes) -> bool:
    if name.endswith(".json"):
        json.loads(data)
    elif name.endswith(tuple(_BINARIES.values())):
        return is_whole_elf(data)
    return bool(data)


def is_whole_elf(data: bytes) -> bool:
    """Whether the tables and the sections of a 64-bit ELF file are all there."""
    try:
        return data.startswith(b"\x7fELF\x02\x01") and _has_all_sections(data)
    except struct.error:
        return False


def _has_all_sections(data: bytes) -> bool:
    segments_at, sections_at = struct.unpack_from("<QQ", data, 32)
    segment_size, segments, section_size, sections = struct.unpack_from("<HHHH", data, 54)
    if segments_at + segments * segment_size > len(data):
        return False
    # A block that never reached the disk reads as zeros, and so as entries without a type.
    for number in range(segments):
        if not struct.unpack_from("<I", data, segments_at + number * segment_size)[0]:
            return False
    for number in range(1, sections):
        kind, offset, size = struct.unpack_from(
            "<4xI16xQQ", data, sections_at + number * section_size
        )
        if not kind or (kind < _SHT_NOBITS and offset + size > len(data)):
            return False
    return bool(sections and sections_at + sections * section_size <= len(data))
