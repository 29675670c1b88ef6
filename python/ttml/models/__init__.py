"""Whole models."""

from ttml._native import BaseTransformer as BaseTransformer
from ttml._native import KvCache as KvCache
from ttml._native import KvCacheConfig as KvCacheConfig
from ttml._native import RunnerType as RunnerType
from ttml._native import WeightTyingType as WeightTyingType
from ttml.models import distributed as distributed
from ttml.models import gpt2 as gpt2
from ttml.models import linear_regression as linear_regression
from ttml.models import llama as llama
from ttml.models import mlp as mlp
from ttml.models import nanogpt as nanogpt
from ttml.models.linear_regression import LinearRegression as LinearRegression
from ttml.models.linear_regression import create_linear_regression_model as create_linear_regression_model
from ttml.models.llama import Llama as Llama
from ttml.models.llama import LlamaConfig as LlamaConfig
from ttml.models.nanogpt import NanoGPT as NanoGPT
from ttml.models.nanogpt import NanoGPTConfig as NanoGPTConfig
from ttml.models.nanogpt import create_nanogpt as create_nanogpt
from ttml.models.runner import memory_efficient_runner as memory_efficient_runner
