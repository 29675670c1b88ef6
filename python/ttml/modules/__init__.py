"""Layers, and the classes to write one's own with."""

from ttml._native import GPTMLP as GPTMLP
from ttml._native import ColumnParallelLinear as ColumnParallelLinear
from ttml._native import DropoutLayer as DropoutLayer
from ttml._native import Embedding as Embedding
from ttml._native import GPTBlock as GPTBlock
from ttml._native import GroupedQueryAttention as GroupedQueryAttention
from ttml._native import InferenceMode as InferenceMode
from ttml._native import LayerNormLayer as LayerNormLayer
from ttml._native import LlamaBlock as LlamaBlock
from ttml._native import LlamaMLP as LlamaMLP
from ttml._native import ModuleBase as ModuleBase
from ttml._native import MultiHeadAttention as MultiHeadAttention
from ttml._native import PositionalEmbedding as PositionalEmbedding
from ttml._native import RMSNormLayer as RMSNormLayer
from ttml._native import RotaryEmbedding as RotaryEmbedding
from ttml._native import RowParallelLinear as RowParallelLinear
from ttml._native import RunMode as RunMode
from ttml._native import TrainablePositionalEmbedding as TrainablePositionalEmbedding
from ttml.modules.containers import ModuleDict as ModuleDict
from ttml.modules.containers import ModuleList as ModuleList
from ttml.modules.linear import LinearLayer as LinearLayer
from ttml.modules.lora import LoraConfig as LoraConfig
from ttml.modules.lora import LoraLinear as LoraLinear
from ttml.modules.lora import LoraModel as LoraModel
from ttml.modules.module_base import AbstractModuleBase as AbstractModuleBase
from ttml.modules.parameter import Buffer as Buffer
from ttml.modules.parameter import Parameter as Parameter

__all__ = [name for name in dir() if name[0].isupper()]
