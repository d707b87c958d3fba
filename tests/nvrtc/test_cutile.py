"""cuTile's compiler, tileiras, which `kerncache run` catches."""

from harness import KERNCACHE
from plain_nvrtc import LIBRARY

TILEIRAS = LIBRARY and LIBRARY.parents[1] / "bin/tileiras"
JOB = """
import hashlib, io, json, os
import cuda.tile as ct
from cuda.tile import compilation

STEP = int(os.environ.get("STEP", 1))

@ct.kernel
def add(a, b):
    ct.store(b, index=(ct.bid(0),), tile=ct.load(a, index=(ct.bid(0),), shape=(16,)) + STEP)

array = compilation.ArrayConstraint(ct.float32, 1, index_dtype=ct.int32, stride_lower_bound_incl=0,
                                    alias_groups=(), may_alias_internally=False)
convention = compilation.CallingConvention.cutile_python_v1()
signature = compilation.KernelSignature([array] * 2, convention)
cubin = io.BytesIO()
gpu = os.environ.get("GPU", "sm_100")
compilation.export_kernel(add, [signature], cubin, gpu_code=gpu, output_format="cubin")
print(json.dumps(hashlib.sha256(cubin.getvalue()).hexdigest()))
"""


def test_a_fresh_container_gets_stocks_cubin_although_the_files_have_random_names(jobs):
    stock = jobs.run(JOB, stock=True)
    assert jobs.run(JOB) == stock
    assert jobs.run(JOB, RANK=1) == stock
    assert (jobs.builds, jobs.hits) == (0, 2)  # cuTile first tests the compiler with an empty file
    for change in ({"STEP": 2}, {"GPU": "sm_120"}):
        assert jobs.run(JOB, **change) != stock
        assert (jobs.builds, jobs.hits) == (1, 1)


def test_the_launcher_takes_it_and_counts_the_toolkit_that_it_is_pointed_to(jobs, kc):
    (kc.dir / "kept").mkdir()
    jobs.run(JOB, stock=True, CUDA_TILE_TEMP_DIR=kc.dir / "kept")
    [bytecode] = (kc.dir / "kept").glob("add*.bytecode")
    shared = ["-o", "k.cubin", "--gpu-name", "sm_100", "--lineinfo"]
    command = [KERNCACHE, TILEIRAS, kc.write("k.tileirbc", bytecode.read_bytes()), *shared]
    for expected in ("built", "hit"):
        assert kc.run(*command, env={"KERNCACHE_VERBOSE": 1}).stderr.endswith(f": {expected}\n")
        assert (kc.dir / "k.cubin").read_bytes() == bytecode.with_suffix(".cubin").read_bytes()
        (kc.dir / "k.cubin").unlink()
    assert "failed" in kc.run(*command, env={"CUDA_HOME": kc.dir}, status=5).stderr
