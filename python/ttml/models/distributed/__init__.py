"""Models whose linear layers are split over a mesh's chips."""

from ttml.models.distributed import gpt2 as gpt2
from ttml.models.distributed import llama as llama
from ttml.models.distributed import pipeline_parallel as pipeline_parallel
