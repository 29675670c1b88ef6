from collections.abc import Callable

import ttnn


def run_global_avg_pool_on_device_wrapper(device: ttnn.MeshDevice) -> Callable[..., ttnn.Tensor]:
    def pool(
        x: ttnn.Tensor, output_mem_config: ttnn.MemoryConfig, output_dtype: ttnn.DataType | None = None
    ) -> ttnn.Tensor:
        return ttnn.global_avg_pool2d(x, memory_config=output_mem_config, dtype=output_dtype)

    return pool
