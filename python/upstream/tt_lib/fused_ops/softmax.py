import ttnn


def softmax(x: ttnn.Tensor, stable: bool = False) -> ttnn.Tensor:
    """Along the last of four dimensions, step by step."""
    powers = ttnn.exp(ttnn.subtract(x, ttnn.max(x, 3, keepdim=True)) if stable else x)
    return ttnn.multiply(powers, ttnn.reciprocal(ttnn.sum(powers, 3, keepdim=True)))
