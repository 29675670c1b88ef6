"""Pipeline-parallel Llama."""

from ttml._native import PipelineParallelConfig as PipelineParallelConfig
from ttml._native import PipelineParallelLlama as PipelineParallelLlama

create_llama_model = PipelineParallelLlama
