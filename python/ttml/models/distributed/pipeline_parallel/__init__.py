"""Models whose blocks are split over ranks."""

from ttml.models.distributed.pipeline_parallel import llama as llama
