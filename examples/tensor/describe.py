"""Describes a NumPy array for the bulk copy engine, and shows what a broken rule says. No GPU."""

import numpy as np

from kerncache.kernel import TensorDescriptor, TensorError

matrix = np.zeros((100, 64), np.float32)
tiles = TensorDescriptor.from_tensor(matrix, [32, 32], padding="nan")
print("shape", tiles.shape, "strides", tiles.strides, "block", tiles.block_shape)

for attempt in (
    lambda: TensorDescriptor.from_tensor(matrix.T, [32, 32]),
    lambda: TensorDescriptor.from_tensor(matrix[:, 1:], [32, 32]),
    lambda: TensorDescriptor.from_tensor(matrix, [32, 24]),
    lambda: TensorDescriptor.from_tensor(matrix, [512, 32]).encode(),
):
    try:
        attempt()
    except TensorError as error:
        print(error)
