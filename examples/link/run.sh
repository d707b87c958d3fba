#!/bin/sh
# From a Triton kernel to a C program, in the working folder. Needs kerncache, Triton and the CUDA
# toolkit, and a GPU for the last step. An argument such as 80 names another architecture than 90.
set -eu
here=$(dirname "$0")
cuda=${CUDA_HOME:-/usr/local/cuda}

headers=$("${PYTHON:-python3}" "$here/variants.py" "$@")
# shellcheck disable=SC2086 # one word for each header
library=$(kerncache link $headers -o kernels --shared)
cp -f "$library" libkernels.so

# shellcheck disable=SC2016 # the loader expands $ORIGIN
cc "$here/main.c" -o matmul -I. -I"$cuda/include" -L. -L"$cuda/lib64/stubs" -lkernels -lcuda \
    -Wl,-rpath,'$ORIGIN'
echo "built ./matmul"
if [ -e /dev/nvidiactl ]; then
    ./matmul
fi
