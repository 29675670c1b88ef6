"""From ids to vectors."""

from ttml._native import Embedding as Embedding
