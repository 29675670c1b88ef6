"""Ops that lay out a transformer's attention heads."""

from ttnn._native import concatenate_heads, split_query_key_value_and_split_heads

__all__ = ["concatenate_heads", "split_query_key_value_and_split_heads"]
