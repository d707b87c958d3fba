"""A FUSE server with one file, which never answers one kind of request from kerncache's programs.

Usage: hanging_mount.py FOLDER OPERATION. It prints a line once FOLDER is mounted.
"""

import contextlib
import ctypes
import os
import struct
import sys
from pathlib import Path

LOOKUP, FORGET, GETATTR, OPEN, READ, RELEASE, FLUSH, INIT = 1, 2, 3, 14, 15, 18, 25, 26
OPENDIR, INTERRUPT, BATCH_FORGET = 27, 36, 42
OPERATIONS = {"stat": GETATTR, "read": READ, "close": FLUSH, "list": OPENDIR, "nothing": None}
CONTENT = b"from the mount\n"
DIRECT_IO, ENOSYS, MNT_DETACH = 1, 38, 2


def has_fuse():
    """Where FUSE is denied, as in many containers, something else must stand for a hung mount."""
    status = Path("/proc/self/status").read_text()
    may_mount = int(status.split("CapEff:")[1].split()[0], 16) >> 21 & 1
    with contextlib.suppress(OSError):
        os.close(os.open("/dev/fuse", os.O_RDWR))
        return may_mount
    return False


def attributes(node):
    mode = 0o40755 if node == 1 else 0o100644
    return struct.pack("<6Q10I", node, len(CONTENT), 1, 0, 0, 0, 0, 0, 0, mode, 1, 0, 0, 0, 0, 0)


def answer(operation, node, body):
    """None for what is not implemented."""
    if operation == READ:
        return CONTENT[struct.unpack_from("<QQ", body)[1] :]
    return {
        INIT: struct.pack("<4I2HI", 7, 22, 0, 0, 64, 48, 4096),
        LOOKUP: struct.pack("<4Q2I", 2, 0, 0, 0, 0, 0) + attributes(2),
        GETATTR: struct.pack("<Q2I", 0, 0, 0) + attributes(node),
        OPEN: struct.pack("<Q2I", 0, DIRECT_IO, 0),
        FLUSH: b"",
        RELEASE: b"",
    }.get(operation)


def serve(folder, hanging):
    device = os.open("/dev/fuse", os.O_RDWR)
    options = f"fd={device},rootmode=40000,user_id=0,group_id=0,allow_other"
    if ctypes.CDLL(None).mount(b"hanging", folder.encode(), b"fuse", 0, options.encode()):
        sys.exit("cannot mount")
    print("mounted", flush=True)
    while True:
        request = os.read(device, 1 << 20)
        _, operation, unique, node, _, _, pid = struct.unpack_from("<2I2Q3I", request)
        if operation in (FORGET, INTERRUPT, BATCH_FORGET):
            continue
        if operation == hanging and Path(f"/proc/{pid}/comm").read_text().startswith("kerncache"):
            continue
        body = answer(operation, node, request[40:])
        status = -ENOSYS if body is None else 0
        body = body or b""
        os.write(device, struct.pack("<IiQ", 16 + len(body), status, unique) + body)


if __name__ == "__main__":
    serve(sys.argv[1], OPERATIONS[sys.argv[2]])
