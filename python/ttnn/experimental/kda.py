"""Ops of Kimi's delta attention."""

from ttnn import _native

sigmoid_gated_rms_norm = _native._sigmoid_gated_rms_norm
