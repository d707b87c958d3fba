"""Shares the results of autotuning between equal GPUs, and the benchmarking between cold ranks.

_shared has the part that knows no framework. _triton, _kernels and _choices each describe one
kind of tuning to it.
"""
