/* NVIDIA's assembler for Tile IR, which cuTile runs. It loads libnvvm and runs ptxas. */
#include "toolchain/family.h"

static const struct program_signature signatures[] = {
    SIGNATURE("tileiras", "Cuda Tile IR optimizing assembler", "<tile bytecode file>",
              .role = ROLE_TOOL,
              .variables = WORDS("CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "TILEIR*", "FINALIZER_*")),
    {0},
};

const struct compiler_family family_tileiras = {
    .name = "tileiras",
    .signatures = signatures,
    .no_joined_output = true,
    .lists[LIST_PROGRAMS] = WORDS("tileiras"),
    /* Its line tables have only the paths that are in the bytecode. */
    .lists[LIST_MOVABLE_OPTIONS] =
        WORDS("--lineinfo", "--preview=*", "--remark-format=*", "--remarks=*"),
    .lists[LIST_MOVABLE_PATH_OPTIONS] = WORDS("--remarks-output-file=*"),
    .lists[LIST_DATA_FILES] = WORDS(".bytecode", ".tileirbc"),
};
