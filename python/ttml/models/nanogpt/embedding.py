"""From ids to vectors."""

from ttml import modules
from ttml._native import Embedding as Embedding
from ttml._native import WeightTyingType


def token_embedding(head: modules.LinearLayer, tying: WeightTyingType) -> Embedding:
    """The embedding for a model's last layer: its weight, or one of its own with whole tiles of rows."""
    if tying == WeightTyingType.Enabled:
        return Embedding(head.weight.tensor)
    return Embedding(-(-head.out_features // 32) * 32, head.in_features)
