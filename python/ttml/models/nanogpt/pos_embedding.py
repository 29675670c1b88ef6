"""What tells a token's position."""

from ttml._native import PositionalEmbedding as PositionalEmbedding
from ttml._native import TrainablePositionalEmbedding as TrainablePositionalEmbedding
