"""FlashInfer's JIT modules."""
