#pragma once

#include <tuple>
#include <variant>

#include "tilework/ops/types.hpp"

// Ops that sample [N, H, W, C] images at other places, by the "nearest" pixel or "bilinear" interpolation. Results are
// row-major.

#pragma GCC visibility push(default)

namespace ttnn_builtin::ops {

using ScaleFactor = std::variant<int, std::array<int, 2>, float, std::array<float, 2>>;

Tensor upsample(const Tensor& input, const ScaleFactor& scale_factor, const std::string& mode = "nearest",
                const OptionalMemoryConfig& memory_config = std::nullopt,
                const OptionalComputeConfig& compute_kernel_config = std::nullopt);

/// The grid is [N, H, W, 2 * K]: K points (x, y) from -1 to 1, or what `prepare_grid_sample_grid` makes of each. The
/// result is [N, H, W * K, C], or with `batch_output_channels` [N, H, W, K * C].
Tensor grid_sample(const Tensor& input, const Tensor& grid, const std::string& mode = "bilinear",
                   const std::string& padding_mode = "zeros", bool align_corners = false,
                   bool use_precomputed_grid = false, bool batch_output_channels = false,
                   const OptionalMemoryConfig& memory_config = std::nullopt,
                   const OptionalComputeConfig& compute_kernel_config = std::nullopt);

/// For each point a pixel's row and column, in bfloat16 as the bits of an int16; if bilinear, then four weights.
Tensor prepare_grid_sample_grid(const Tensor& grid, const std::vector<uint32_t>& input_shape,
                                const std::string& mode = "bilinear", const std::string& padding_mode = "zeros",
                                bool align_corners = false, const OptionalDataType& output_dtype = std::nullopt);

/// Counter-clockwise by `angle` degrees about (x, y), measured from the image's corner.
Tensor rotate(const Tensor& input, float angle, const std::optional<std::tuple<float, float>>& center = std::nullopt,
              float fill = 0, bool expand = false, const std::string& interpolation_mode = "nearest",
              const OptionalMemoryConfig& memory_config = std::nullopt);

}  // namespace ttnn_builtin::ops

#pragma GCC visibility pop
