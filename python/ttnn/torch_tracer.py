"""Upstream's tracer of PyTorch alone. Here one tracer follows both libraries."""

from ttnn.tracer import disable_tracing, enable_tracing, get_graph, is_tracing_enabled, trace, visualize

__all__ = ["disable_tracing", "enable_tracing", "get_graph", "is_tracing_enabled", "trace", "visualize"]
