"""PyTorch's C++ and CUDA extensions."""
