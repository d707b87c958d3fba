"""Takes bundles apart and puts them together, by the manual and without kerncache's code."""

import hashlib
import io
import subprocess
import tarfile

SEAL_MARK = b"\x5b\x2a\x4d\x18\x30\0\0\0kerncache-seal-1"


def zstd(data, *flags):
    return subprocess.run(["zstd", *flags], input=data, capture_output=True, check=True).stdout


def unpack(path):
    with tarfile.open(fileobj=io.BytesIO(zstd(path.read_bytes(), "-d"))) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar}


def pack(path, members):
    """`members` has pairs of a name and its bytes, or a link's target as text."""
    compressor = subprocess.Popen(["zstd", "-qfo", path], stdin=subprocess.PIPE)
    with (
        compressor,
        tarfile.open(fileobj=compressor.stdin, mode="w|", format=tarfile.GNU_FORMAT) as tar,
    ):
        for name, content in members:
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname, content = tarfile.SYMTYPE, content, b""
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
    data = path.read_bytes()
    path.write_bytes(data + SEAL_MARK + digest(data))
    return path


def digest(data):
    return hashlib.blake2b(data, digest_size=32).digest()


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def header(entries, output_bytes=1 << 24, record_bytes=1 << 24, version=1):
    figures = (version, entries, output_bytes, record_bytes)
    return b"".join(bytes([tag << 3]) + varint(value) for tag, value in enumerate(figures, 1))


def multiply(members, count, name, vary=lambda output: output):
    """A bundle's members with its one entry `count` times, under other names of that length."""
    record = members["1.entry"]
    ((path, output),) = ((path, data) for path, data in members.items() if "/" in path)
    yield "kerncache-bundle", header(count, count * len(output), count * len(record))
    for number in range(1, count + 1):
        other, content = f"{number:0{len(name)}}", vary(output)
        renamed = record.replace(name.encode(), other.encode())
        yield f"{number}.entry", renamed.replace(digest(output), digest(content))
        yield f"{number}/{path[2:].replace(name, other)}", content
