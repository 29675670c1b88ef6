"""The norms' helpers, under the name that upstream also gives them."""

from ttnn._native import determine_expected_group_norm_dram_grid_size as determine_expected_group_norm_dram_grid_size
from ttnn.normalization import *  # noqa: F403
from ttnn.normalization import dram_group_norm_virtual_columns as dram_group_norm_virtual_columns
