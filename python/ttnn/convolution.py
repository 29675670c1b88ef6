"""Upstream's names for convolutions' configs."""

from ttnn._native import Conv2dConfig, Op2DSliceConfig

__all__ = [
    "Conv1dConfig",
    "Conv2dDRAMSliceHeight",
    "Conv2dDRAMSliceWidth",
    "Conv2dL1Full",
    "Conv2dL1FullSliceConfig",
    "Conv2dSliceConfig",
    "Op2DDRAMSliceHeight",
    "Op2DDRAMSliceWidth",
    "Op2DL1Full",
    "Op2DL1FullSliceConfig",
    "get_conv_output_dim",
]

Conv1dConfig = Conv2dConfig
Conv2dSliceConfig = Op2DSliceConfig
Conv2dDRAMSliceHeight = Op2DDRAMSliceHeight = Op2DSliceConfig.SliceTypeEnum.DRAMSliceHeight
Conv2dDRAMSliceWidth = Op2DDRAMSliceWidth = Op2DSliceConfig.SliceTypeEnum.DRAMSliceWidth
Conv2dL1Full = Op2DL1Full = Op2DSliceConfig.SliceTypeEnum.L1Full
Conv2dL1FullSliceConfig = Op2DL1FullSliceConfig = Op2DSliceConfig(slice_type=Op2DL1Full)


def get_conv_output_dim(input: int, window: int, stride: int = 1, pad: int = 0, dilation: int = 1) -> int:
    """How many places a window takes along one side."""
    return (input + 2 * pad - dilation * (window - 1) - 1) // stride + 1
