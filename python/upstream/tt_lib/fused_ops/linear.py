from collections.abc import Callable

import ttnn


def Linear(
    in_features: int, out_features: int, weight: ttnn.Tensor, bias: ttnn.Tensor | None, device: ttnn.MeshDevice
) -> Callable[[ttnn.Tensor], ttnn.Tensor]:
    """A layer of a tiled [out_features, in_features] weight."""
    weight, bias = weight.to(device), None if bias is None else bias.to(device)

    def layer(activation: ttnn.Tensor) -> ttnn.Tensor:
        product = ttnn.matmul(activation, ttnn.transpose(weight, -2, -1))
        return product if bias is None else ttnn.add(product, bias)

    return layer
