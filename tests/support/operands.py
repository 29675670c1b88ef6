"""Operands of element-wise ops, drawn as a card takes them."""

from hypothesis import strategies as st

import ttnn
from support import BLOCK_BITS, ROW_MAJOR, TILE, draw_tensor, shapes


def draw_operand(data, device, shape=None, dtypes=(), layouts=(TILE, ROW_MAJOR), is_alone=False, **domain):
    """Only unary ops take row-major shards of any shape, and then not a vector's."""
    shape = data.draw(shapes(max_rank=8 if is_alone else 6)) if shape is None else shape
    layout = TILE if set(dtypes) <= set(BLOCK_BITS) else data.draw(st.sampled_from(layouts))
    if layout == ROW_MAJOR and not (is_alone and len(shape) >= 2):
        domain["strategies"] = ()
    return draw_tensor(data, device, shape, dtypes, [layout], **domain)


def placed(*tensors):
    """Where operands broadcast, a card scales one's shards, which may then not hold the result."""
    are_alike = len({tuple(tensor.shape) for tensor in tensors}) == 1
    return {} if are_alike else {"memory_config": ttnn.DRAM_MEMORY_CONFIG}
