#pragma once

#include "tilework/tensor/tensor.hpp"
#include "tilework/train/checkpoints/safetensors.hpp"

namespace tilework {

/// The whole tensor: replicas once, and the parts that a mapper cut joined again. Where chips hold values that neither
/// explains, each chip's, along a new first dimension.
StoredArray stored_form(const Tensor& tensor);

/// Throws unless the array is of the tensor's whole shape, and of its kind of number.
void require_fit(const Tensor& tensor, const SafetensorsFile::Array& array);

/// The inverse of `stored_form`, for an array that fits. It reads a few rows at a time.
void fill_from(const SafetensorsFile& file, const SafetensorsFile::Array& array, const Tensor& tensor);

/// A new tensor that lies as `like` does, in the array's precision.
Tensor restored_like(const Tensor& like, const SafetensorsFile& file, const SafetensorsFile::Array& array);

}  // namespace tilework
