"""AMD's compilers beside the plain ones, for a named GPU. Nothing is launched."""

import shutil

import pytest
from harness import KERNCACHE, value_of
from launching import LINKS

pytestmark = pytest.mark.skipif(not shutil.which("hipcc"), reason="hipcc is not installed")

GPU = "--offload-arch=gfx90a"
# <hip/hip_runtime.h> would take seconds for each compile.
KERNEL = """
#include "n.h"
__attribute__((device)) int on_device = N;
extern "C" int value(void) { return N; }
"""
SMALL = ("-nogpuinc",)


def checkout(world, name, number=1, more=""):
    world.write(f"{name}/k.hip", KERNEL + more)
    world.write(f"{name}/include/n.h", f"#define N {number}\n")
    return world.dir / name


def compile_in(launch, folder, *command, flags=(), **options):
    """The outcome of a command that must write what the plain one does. `command` ends in that."""
    words = [GPU, *SMALL, *flags, f"-I{folder}/include", "-c", folder / "k.hip", "-o", "k.o"]
    launch.world.run(shutil.which(command[-1]), *words, cwd=folder, **options)
    plain = (folder / "k.o").read_bytes()
    (folder / "k.o").unlink()
    done = launch.watch(*command, *words, cwd=folder, **options)
    assert (folder / "k.o").read_bytes() == plain
    assert b"amdgcn-amd-amdhsa" in plain
    assert set(done.grew) - {"probe"} in ({"built"}, {"hit"})
    return "hit" if "hit" in done.grew else "built"


def test_hipcc_hits_by_each_way_and_in_another_folder(launch, kc):
    assert compile_in(launch, checkout(kc, "a"), KERNCACHE, "hipcc") == "built"
    assert compile_in(launch, checkout(kc, "b"), KERNCACHE, "run", "--", "hipcc") == "hit"
    words = [GPU, *SMALL, f"-I{kc.dir}/b/include", "-c", kc.dir / "b/k.hip", "-o", "k.o"]
    env = {"RANK": 1, "UNRELATED": 1}
    assert "hit" in launch.watch(LINKS / "hipcc", *words, cwd=kc.dir / "b", env=env).grew
    assert compile_in(launch, checkout(kc, "b", 2), KERNCACHE, "hipcc") == "built"


def test_hipccs_variables_and_the_gpu_count(launch, kc):
    folder = checkout(kc, "a", "M")
    for env in ({"HIPCC_COMPILE_FLAGS_APPEND": f"-DM={number}"} for number in (1, 2)):
        assert compile_in(launch, folder, KERNCACHE, "hipcc", env=env) == "built"
    for gpu in ("gfx906", "gfx908"):
        command = ["hipcc", *SMALL, "-Iinclude", "-DM=1", "-c", "k.hip"]
        assert "built" in launch(*command, cwd=folder, env={"HCC_AMDGPU_TARGET": gpu}).grew
        assert gpu.encode() in (folder / "k.o").read_bytes()


@pytest.mark.parametrize(
    ("more", "flags"),
    [
        ("__attribute__((device, used)) const char where[] = __FILE__;", []),
        ("", ["-fgpu-rdc"]),
        ('extern "C" const char __hip_cuid_1234 = 0;', []),  # as clang 17 and later add
    ],
)
def test_an_object_that_may_show_its_folder_stays_there(launch, kc, more, flags):
    for folder in (checkout(kc, name, more=more) for name in "ab"):
        words = [GPU, *SMALL, *flags, f"-I{folder}/include", "-c", folder / "k.hip"]
        assert "built" in launch("hipcc", *words, cwd=folder).grew


def test_a_users_link_and_a_wrapper_that_searches_path_do_not_loop(kc):
    search = 'for d in $PATH; do [ $d/hipcc != "$0" -a -x $d/hipcc ] && exec $d/hipcc "$@"; done'
    other = kc.script("other/hipcc", f"IFS=:; {search}").parent
    (own := kc.dir / "bin").mkdir()
    (own / "hipcc").symlink_to(KERNCACHE)
    for folders in ((own, other), (LINKS, other)):
        env = {"PATH": ":".join(map(str, [*folders, kc.env["PATH"]]))}
        assert kc.run("hipcc", GPU, "--short-version", env=env).stdout[0].isdigit()


def test_amdclang_is_a_clang(launch, kc):
    clang = kc.root / "rocm/bin/amdclang++"
    clang.parent.mkdir(parents=True)
    clang.symlink_to(shutil.which("clang++-15"))
    flags = ["-nogpulib", "-xhip"]
    assert compile_in(launch, checkout(kc, "a"), KERNCACHE, clang, flags=flags) == "built"
    assert compile_in(launch, checkout(kc, "b"), KERNCACHE, "run", clang, flags=flags) == "hit"


def test_build_takes_hip_sources(kc):
    checkout(kc, ".", 7, "#include <hip/hip_runtime.h>\n__global__ void k(int *x) { *x = N; }")
    kc.write("part.c", "int part(void) { int class = 2; return class; }")
    first, second = (kc.build("k.hip", "part.c", "--", GPU, "-Iinclude") for _ in range(2))
    assert (first.outcome, second.outcome) == ("built", "hit")
    assert (second.value, value_of(second.path, "part")) == (7, 2)
    assert b"gfx90a" in second.path.read_bytes()


def with_gpus(world, *versions):
    """The start of a command for which the kernel lists these AMD GPUs."""
    name = "-".join(map(str, versions))
    for node, version in enumerate((0, *versions)):
        properties = f"simd_count {version and 416}\ngfx_target_version {version}\n"
        world.write(f"{name}/kfd/kfd/topology/nodes/{node}/properties", properties)
    return ["bwrap", "--dev-bind", "/", "/", "--bind", world.dir / name, "/sys/class"]


def test_a_module_for_the_hosts_gpus_is_built_for_each_model(launch, kc):
    def build(*versions, **env):
        command = [KERNCACHE, "build", "k.hip", "--", *SMALL, "-Iinclude"]
        done = launch.watch(*with_gpus(kc, *versions), *command, env=env)
        return done.outcome, b"gfx90a" in (kc.dir / done.stdout.strip()).read_bytes()

    checkout(kc, ".")
    assert build(90010) == ("built", True)
    assert build(90010, 90010, ROCR_VISIBLE_DEVICES=1) == ("hit", True)
    assert build(90008) == ("built", False)
