"""Layers made of TT-NN's ops."""

from tt_lib.fused_ops import average_pool as average_pool
from tt_lib.fused_ops import linear as linear
from tt_lib.fused_ops import softmax as softmax
