#pragma once

#include "tilework/ops/conv/convolution.hpp"

namespace tilework {

/// How PyTorch's weights become the tiled matrix that `convolve` reads.
struct WeightOrder {
    /// Of the weights as given: [out, in / groups, taps...], or [in, out / groups, taps...] if it is transposed.
    const Convolution& convolution;
    bool reverses_taps = false;
    /// If not 0, the matrix has rows for this many input channels, with zeros for those outside a column's group.
    uint32_t dense_channels = 0;
};

/// [1, 1, rows, output channels].
Shape weight_matrix_shape(std::string_view op, const WeightOrder& order);

/// The matrix in DRAM, of row-major weights on the host.
Tensor prepared_weights(std::string_view op, const Tensor& weights, const WeightOrder& order, MeshDevice* device,
                        const OptionalDataType& dtype);

bool are_prepared_weights(std::string_view op, const Tensor& weights, const Convolution& shape,
                          const OptionalDataType& dtype);

/// One tiled row in DRAM, of a row-major one on the host.
Tensor prepared_bias(std::string_view op, const Tensor& bias, uint32_t channels, MeshDevice* device, DataType dtype);

bool is_prepared_bias(const Tensor& bias, uint32_t channels, const OptionalDataType& dtype);

}  // namespace tilework
