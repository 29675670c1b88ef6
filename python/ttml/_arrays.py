"""What `Tensor.from_numpy` and `Tensor.to_numpy` do."""

from typing import Any

import numpy as np

import ttnn
from ttml._native import AutoContext

_WIDE_INTEGERS = {"int64": ttnn.int32, "uint64": ttnn.uint32}


def from_numpy(array: Any, layout: ttnn.Layout, dtype: ttnn.DataType | None, mapper: Any) -> ttnn.Tensor:
    if dtype in (ttnn.bfloat8_b, ttnn.bfloat4_b):
        raise TypeError(f"from_numpy: tt-train refuses {dtype}; give create_tensor a TT-NN tensor of it")
    array = np.asarray(array)
    if array.dtype.name == "bfloat16":  # ml_dtypes' has no buffer format
        array, dtype = array.astype(np.float32), ttnn.bfloat16 if dtype is None else dtype
    if dtype is None:
        dtype = ttnn.float32 if array.dtype == np.float64 else _WIDE_INTEGERS.get(array.dtype.name)
    return ttnn.from_torch(
        array, dtype, layout=layout, device=AutoContext.get_instance().get_device(), mesh_mapper=mapper
    )


def to_numpy(tensor: ttnn.Tensor, dtype: ttnn.DataType | None, composer: Any) -> Any:
    tensor = tensor.cpu()
    if composer is not None:
        tensor = ttnn.aggregate_tensor(tensor, composer)
    if dtype == ttnn.fp8_e4m3:
        tensor = ttnn.to_layout(tensor, ttnn.ROW_MAJOR_LAYOUT)
    return (tensor if dtype is None else ttnn.to_dtype(tensor, dtype)).to_numpy()
