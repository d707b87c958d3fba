#!/bin/sh
# Profiles a CPU kernel, and a GPU kernel if there is a GPU. Prints a table, and writes
# ./timeline.json for Perfetto. Needs kerncache and Python.
set -eu
here=$(dirname "$0")
KERNCACHE_TRACE_DIR=$(mktemp -d)
export KERNCACHE_TRACE_DIR
trap 'rm -rf "$KERNCACHE_TRACE_DIR"' EXIT

module=$(kerncache build --profile "$here/softmax.c" -- -lm)
"${PYTHON:-python3}" - "$module" <<'END'
import ctypes, sys
softmax, row = ctypes.CDLL(sys.argv[1]).softmax, (ctypes.c_float * 4096)()
for _ in range(100):
    softmax(row, len(row))
END

if [ -e /dev/nvidiactl ]; then
    module=$(kerncache build --profile "$here/reduce.cu" -- -arch=native)
    "${PYTHON:-python3}" -c 'import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).reduce(1 << 22))' "$module"
fi

kerncache trace "$KERNCACHE_TRACE_DIR" --strict -o timeline.json
