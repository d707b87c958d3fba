"""A host like RHEL's: sh is bash, and users come from SSSD, through its real client library."""

import os
import socket
import threading
from pathlib import Path

import pytest
from harness import KERNCACHE, NVCC, returning

SSSD_CLIENT = Path(os.environ.get("KERNCACHE_TOOLS", "/nonexistent"), "libnss-sss")
pytestmark = pytest.mark.skipif(not SSSD_CLIENT.exists(), reason="scripts/test unpacks libnss-sss")


class Host:
    """Its SSSD counts the connections and closes them, so that glibc goes on to /etc/passwd."""

    def __init__(self, world):
        self.world, self.asked = world, 0
        self.cache = world.write("sss/mc/passwd", "0")
        (world.dir / "sss/pipes").mkdir()
        self.server = socket.create_server(str(world.dir / "sss/pipes/nss"), family=socket.AF_UNIX)
        threading.Thread(target=self._serve, daemon=True).start()
        self.mounts = [
            *("--dev-bind", "/", "/", "--tmpfs", "/var/lib"),
            *("--bind", world.dir / "sss", "/var/lib/sss"),
            *("--bind", world.write("nsswitch.conf", "passwd: sss files\n"), "/etc/nsswitch.conf"),
            *("--bind", "/bin/bash", Path("/bin/sh").resolve()),
        ]

    def _serve(self):
        while True:
            connection, _ = self.server.accept()
            self.asked += 1
            connection.close()

    def launch(self, *command):
        (library,) = SSSD_CLIENT.rglob("libnss_sss.so.2")
        env = {"LD_LIBRARY_PATH": library.parent}
        self.world.run("bwrap", *self.mounts, KERNCACHE, *command, env=env)


@pytest.mark.skipif(not NVCC, reason="nvcc is not in PATH")
def test_nvcc_hits_though_its_shell_asks_sssd_for_the_user(kc):
    host = Host(kc)
    kc.write("k.cu", "__global__ void k() {}\n")
    host.launch("nvcc", "-ptx", "k.cu")
    assert host.asked
    host.cache.write_text("1")
    host.launch("nvcc", "-ptx", "k.cu")
    assert (kc.stats()["builds"], kc.stats()["hits"]) == (1, 1)


def test_another_programs_question_to_sssd_is_not_stored(kc):
    kc.write("m.c", returning("N"))
    wrapper = kc.script("cc", 'exec gcc -DN="$(getent passwd root | wc -c)" "$@"')
    Host(kc).launch(wrapper, "-c", "m.c")
    assert kc.stats()["uncached"]["connection"] == 1
