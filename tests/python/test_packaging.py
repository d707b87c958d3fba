"""Installed by pip, the package does its job away from the checkout."""

import json
import os
import platform
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import conda_forge
import pytest
from harness import ROOT, World, accepts, returning, wait_for

sys.path.insert(0, str(ROOT / "tests/cluster"))

from servers import Redis

MAY_NEED = ("libc.so", "libm.so", "libdl.so", "libpthread.so", "ld-linux", "libkerncache.so")
SYSROOT = "sysroot_linux-" + platform.machine().replace("x86_", "")
CA_FILES = {
    "Debian": "/etc/ssl/certs/ca-certificates.crt",
    "RHEL": "/etc/pki/tls/certs/ca-bundle.crt",
    "SUSE": "/etc/ssl/ca-bundle.pem",
}


def output(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def installed(folder, requirement):
    venv = folder / "a venv [1]"
    output(sys.executable, "-m", "venv", venv)
    output(venv / "bin/python", "-m", "pip", "install", requirement)
    return venv


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return output(ROOT / "scripts/wheel", tmp_path_factory.mktemp("wheel")).strip()


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory, wheel):
    return installed(tmp_path_factory.mktemp("from-wheel"), wheel)


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    return installed(tmp_path_factory.mktemp("from-git"), f"git+{ROOT.as_uri()}")


@pytest.fixture
def user(tmp_path, from_wheel):
    """Runs a command as someone who has never seen the checkout, with no daemon running."""
    env = {"PATH": os.defpath, "HOME": str(tmp_path), "LANG": "C.UTF-8", "KERNCACHE_STRICT": "1"}

    def call(*command, **variables):
        return output(*command, cwd=tmp_path, env=env | variables)

    yield call
    subprocess.run([from_wheel / "bin/kerncache", "stop"], env=env, check=False)


@pytest.mark.parametrize(
    "how",
    [
        pytest.param("from_wheel", marks=pytest.mark.wheel),
        pytest.param("from_git", marks=pytest.mark.slow),
    ],
)
def test_the_main_job_runs(request, how, user, tmp_path):
    venv = request.getfixturevalue(how)
    assert "triple(14) = 42" in user(venv / "bin/python", ROOT / "examples/python/extension.py")
    (tmp_path / "a.c").write_text("int a;")
    assert (venv / "bin/kerncache").read_bytes().startswith(b"\x7fELF")
    assert '"built"' in user(venv / "bin/kerncache", "build", "--json", "a.c")
    assert '"hit"' in user(venv / "bin/python", "-m", "kerncache", "build", "--json", "a.c")
    assert '"hits"' in user(venv / "bin/kerncache", "stats", "--json")


@pytest.mark.wheel
def test_the_wheel_is_small_and_needs_only_glibc_2_28(wheel, from_wheel):
    assert wheel.endswith(f"-py3-none-manylinux_2_28_{platform.machine()}.whl")
    assert Path(wheel).stat().st_size <= 12_000_000
    files = [from_wheel / "bin/kerncache", *from_wheel.glob("lib/*/*/kerncache/_prefix/**/*")]
    programs = [path for path in files if path.is_file() and path.read_bytes()[:4] == b"\x7fELF"]
    assert len(programs) > 5
    for program in programs:
        headers = output("objdump", "--private-headers", program)
        for name in re.findall(r"NEEDED +(.*)", headers):
            assert name.startswith(MAY_NEED), f"{program} needs {name}"
        assert all(int(minor) <= 28 for minor in re.findall(r"GLIBC_2\.(\d+)", headers))
        assert not re.search(rb"gss_init_sec_context|ldap_init|ucnv_open", program.read_bytes())


@pytest.mark.wheel
def test_the_wheel_has_the_licence_of_each_library_in_it(wheel):
    with zipfile.ZipFile(wheel) as archive:
        (metadata,) = (at for at in zipfile.Path(archive).iterdir() if at.name.endswith("-info"))
        texts = {at.name: at.read_text() for at in (metadata / "licenses/bundled").iterdir()}
    sources = [line.split()[0] for line in texts["debian-sources.txt"].splitlines()]
    assert {"curl", "openssl", "libseccomp", "sqlite3", "libzstd"} <= set(sources)
    for source in sources:
        for cited in re.findall(r"common-licenses/([\w.-]*\w)", texts[f"{source}.txt"]):
            assert cited in texts


@pytest.mark.wheel
def test_run_reaches_a_python_that_ignores_pythonpath(from_wheel, user):
    command = [from_wheel / "bin/python", "-I", "-c", "import sys; print(*sys.modules)"]
    assert "kerncache" not in user(*command).split()
    assert "kerncache" in user(from_wheel / "bin/kerncache", "run", "--", *command).split()


@pytest.mark.wheel
def test_run_catches_compilers_and_outlives_the_cache_folder(from_wheel, user, tmp_path):
    (tmp_path / "a.c").write_text("int a;")
    script = "exec 2>&1; $CC -c a.c && rm -r .cache && $CC -c a.c && gcc -c a.c"
    assert user(from_wheel / "bin/kerncache", "run", "sh", "-c", script) == ""
    assert json.loads(user(from_wheel / "bin/kerncache", "stats", "--json"))["hits"] == 1


@pytest.mark.wheel
def test_run_lends_the_package_to_a_python_that_lacks_it(from_wheel, user, triton, tmp_path):
    code = "from small_kernels import *; say(compile_and_describe()['compiles'])"
    command = [from_wheel / "bin/kerncache", "run", "--", sys.executable, "-c", code]
    variables = {"PYTHONPATH": str(ROOT / "tests/python/programs"), "SALT": "1"}
    counts = [user(*command, TRITON_CACHE_DIR=str(tmp_path / at), **variables) for at in "ab"]
    assert counts == ["1\n", "0\n"]


@pytest.mark.wheel
def test_the_program_is_found_after_an_install_into_a_plain_folder(wheel, from_wheel, tmp_path):
    output(from_wheel / "bin/python", "-m", "pip", "install", "--target", tmp_path, wheel)
    assert f"{tmp_path}/kerncache/_startup" in output(tmp_path / "bin/kerncache", "env")


class OldHost:
    """A container that has nothing of this machine's but the kernel and loopback. Its Python, gcc
    and shell are conda-forge's, and its glibc is the build of Enterprise Linux."""

    def __init__(self, world, wheel, glibc="2.28"):
        tools = conda_forge.environment("python=3.10", "pip", "gcc=12", f"{SYSROOT}=2.28", "bash")
        system = tools if glibc == "2.28" else conda_forge.environment(f"{SYSROOT}={glibc}")
        (libraries,) = system.glob("*/sysroot/lib64")
        self.world, self.site = world, world.root / "site"
        self.env = {"PATH": f"{self.site}/bin:{tools}/bin:/bin", "PYTHONPATH": self.site}
        self.bwrap = [
            *("/usr/bin/bwrap", "--die-with-parent", "--dev", "/dev", "--proc", "/proc"),
            *("--ro-bind", libraries, "/lib64", "--symlink", "lib64", "/lib"),
            *("--ro-bind", tools, tools, "--symlink", tools / "bin/bash", "/bin/sh"),
            *("--ro-bind", wheel, wheel, "--bind", world.root, world.root),
        ]
        self.install = ["pip", "install", "--no-index", "--target", self.site, wheel]

    def run(self, *argv, **options):
        return self.world.run(*self.bwrap, *argv, env=self.env, **options)

    def stats(self):
        return json.loads(self.run("kerncache", "stats", "--json").stdout)

    def build(self, source):
        return json.loads(self.run("kerncache", "build", "--json", "-", input=source).stdout)

    def start(self, *flags):
        daemon = self.site / "kerncache/_prefix/bin/kerncached"
        places = ["--socket", self.world.socket, "--cache-dir", self.world.cache]
        with self.world.log.open("a") as log:
            self.world.spawn(*self.bwrap, daemon, *places, *flags, env=self.env, stderr=log)
        wait_for(lambda: accepts(self.world.socket), "the daemon")


@pytest.fixture
def old_host(world, wheel):
    host = OldHost(world, wheel)
    host.run(*host.install)
    return host


@pytest.mark.wheel
def test_the_main_job_runs_on_glibc_2_28(old_host, world):
    version = "import os; print(os.confstr('CS_GNU_LIBC_VERSION'))"
    assert old_host.run("python", "-c", version).stdout == "glibc 2.28\n"
    world.on_demand()
    world.write("extension.py", (ROOT / "examples/python/extension.py").read_text())
    world.write("a.c", "int main(void) { return 42; }")
    job = """
        python extension.py && python extension.py
        kerncache run sh -c 'gcc a.c && gcc a.c; ./a.out; echo status $?'
        kerncache keygen key >&2
        kerncache export --sign key bundle >&2
        kerncache stats --json
    """
    done = old_host.run("--unshare-pid", "sh", "-ec", job)
    assert done.stdout.count("triple(14) = 42") == 2
    stats = json.loads(done.stdout.partition("status 42\n")[2])
    assert (stats["hits"], stats["entries"]) == (2, 2)
    assert (world.dir / "bundle").read_bytes().startswith(b"\x28\xb5\x2f\xfd")  # zstd


@pytest.mark.wheel
def test_on_glibc_2_28_neither_daemon_nor_build_inherits_a_descriptor(old_host, world):
    world.on_demand()
    world.script(
        "spy", 'for fd in /proc/$$/fd/*; do [[ ! $fd -ef mark ]] || exit; done; exec gcc "$@"'
    )
    world.write("m.c", returning(1))
    job = """
        kerncache build --compiler ./spy m.c 50>mark
        for fd in /proc/*/fd/*; do [[ ! $fd -ef mark ]] || echo "leaked: $fd"; done
    """
    assert "leaked" not in old_host.run("--unshare-pid", "sh", "-ec", job).stdout


@pytest.mark.wheel
def test_a_tls_store_is_trusted_by_each_distributions_ca_file(old_host, world, wheel):
    old_host.run("kerncache", "keygen", "key")

    def start(host, ca_file):
        host.bwrap += ["--ro-bind", redis.ca, ca_file, "--ro-bind", world.root, world.root]
        host.bwrap += ["--bind", host.world.root, host.world.root]
        key = world.dir / "key"
        host.start("--remote", redis.url, "--remote-scopes", "own=team", "--signing-key", key)

    with Redis(tls=True) as redis:
        start(old_host, CA_FILES["Debian"])
        assert old_host.build(returning(5))["outcome"] == "built"
        wait_for(lambda: old_host.stats()["remote_uploads"], "the upload")
        for ca_file in (CA_FILES["RHEL"], CA_FILES["SUSE"], "/etc/not-a-ca-file"):
            with World() as other:
                host = OldHost(other, wheel)
                host.site, host.env = old_host.site, old_host.env
                start(host, ca_file)
                outcome = host.build(returning(5))["outcome"]
                assert outcome == ("hit" if ca_file in CA_FILES.values() else "built")


@pytest.mark.slow
def test_the_preloaded_library_does_no_harm_on_a_glibc_that_is_too_old(old_host, world, wheel):
    library = old_host.site / "kerncache/_prefix/libexec/kerncache/libkerncache-preload.so"
    host = OldHost(world, wheel, glibc="2.17")
    world.write("a.c", "int main(void) { return 42; }")
    preload = ["--setenv", "LD_PRELOAD", library]
    assert host.run(*preload, "sh", "-c", "gcc a.c && ./a.out", status=42).stderr == ""


@pytest.mark.wheel
def test_the_commands_of_the_first_page_work(wheel, tmp_path):
    page = (ROOT / "docs/getting-started.md").read_text()
    build, *steps = re.findall(r"(?ms)^```sh\n(.*?)^```", page)
    assert build == "scripts/wheel\n"  # which the fixture has run
    (tmp_path / "wheelhouse").symlink_to(Path(wheel).parent)
    env = {"PATH": os.defpath, "HOME": str(tmp_path), "LANG": "C.UTF-8"}
    printed = output("bash", "-e", "-c", "".join(steps), cwd=tmp_path, env=env)
    assert re.search(r"(?m)^g\+\+ +1 +1 +0 +0 ", printed)
    assert "rebuilt: flag -DFAST was added" in printed
    assert not list(tmp_path.glob("venv/**/*kerncache*")) and not list(
        tmp_path.glob(".cache/kern*")
    )
