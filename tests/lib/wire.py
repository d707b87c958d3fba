"""A raw client. Messages are in Protocol Buffers' text format, and protoc converts them."""

import socket
import struct
import subprocess

from harness import PATIENCE, ROOT

HELLO = "hello { version: 1 oldest_version: 1 }"


def protoc(direction, data):
    command = ["protoc-c", f"--{direction}=wire.Frame", f"-I{ROOT / 'proto'}", "wire.proto"]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def framed(body):
    return struct.pack("<I", len(body)) + body


def encode(text):
    return framed(protoc("encode", text.encode()))


class Raw(socket.socket):
    def __init__(self, world, greet=True):
        super().__init__(socket.AF_UNIX)
        self.settimeout(PATIENCE)
        self.connect(str(world.socket))
        self.reader = self.makefile("rb")
        world.cleanup.callback(self.hang_up)
        if greet:
            assert "features" in self.ask(HELLO)

    def hang_up(self):
        self.reader.close()
        self.close()

    def receive(self):
        """The next frame that is no `waiting`, or None at the end."""
        try:
            header = self.reader.read(4)
        except ConnectionResetError:
            return None
        text = header and protoc("decode", self.reader.read(*struct.unpack("<I", header))).decode()
        return None if not text else self.receive() if text.startswith("waiting") else text

    def ask(self, text, fds=()):
        data = encode(text)
        self.sendall(data[socket.send_fds(self, [data[:1]], fds) if fds else 0 :])
        return self.receive()

    def lease(self, name):
        assert "miss" in self.ask(f'acquire {{ request {{ kind: KIND_GROUP name: "{name}" }} }}')
        assert "lease" in self.ask("build {}")
