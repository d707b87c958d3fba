#!/bin/sh
# Writes stubs for CUDA's libdevice into ./stubs, and uses them in a Triton kernel. Needs kerncache,
# llvm-dis and Triton. An argument names another copy of the library, as bitcode or text.
set -eu
library=${1:-${CUDA_HOME:-/usr/local/cuda}/nvvm/libdevice/libdevice.10.bc}

kerncache externs --lib-path "$library" --lib-name libdevice --output stubs
PYTHONPATH=stubs "${PYTHON:-python3}" "$(dirname "$0")/kernel.py"
