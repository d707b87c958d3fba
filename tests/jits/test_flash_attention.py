"""FlashAttention-4's kernels through the adapter for CuTe DSL."""

import pytest

pytestmark = pytest.mark.jits

PRELOAD = ["cute_program", "flash_attention"]
HEADER = "from cute_program import *; from flash_attention import compile_attention"


def test_the_objects_are_identical_to_stocks(ranks, job):
    program = """
        from cutlass._mlir._mlir_libs._cutlass_ir import _aot_support
        from cutlass.base_dsl.compiler import Compiler

        if os.environ.get("STOCK"):
            Compiler.compile = Compiler.compile.__wrapped__
            _aot_support.export_module_to_bytes = _aot_support.export_module_to_bytes.__wrapped__
        objects = []
        for function in compile_attention():
            path = f"{__file__}.o"
            function.export_to_c(path, "exported")
            objects.append(hashlib.sha256(open(path, "rb").read()).hexdigest())
        say(objects)
        say(len(runs))
    """
    stock, cold = ranks(program, {"STOCK": 1}, {})
    objects, count = stock.said
    assert len(set(objects)) == count == 4
    assert cold.said == [objects, 4]
    assert job(program).said == [objects, 0]
