"""tvm-ffi's JIT modules."""
