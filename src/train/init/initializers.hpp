#pragma once

#include "tilework/train/autograd/tensor.hpp"

#pragma GCC visibility push(default)

namespace ttml {
namespace init {

struct UniformRange {
    float a = 0;
    float b = 0;
};

struct NormalParams {
    float mean = 0;
    float stddev = 1;
};

struct FanParams {
    uint32_t fan_in = 1;
    uint32_t fan_out = 1;
};

// All draw from the context's generator.
void uniform_init(std::vector<float>& values, UniformRange range);
void normal_init(std::vector<float>& values, NormalParams params);
void constant_init(std::vector<float>& values, float value);
void xavier_uniform_init(std::vector<float>& values, FanParams params);
void xavier_normal_init(std::vector<float>& values, FanParams params);
void kaiming_uniform_init(std::vector<float>& values, int fan_in);
void kaiming_normal_init(std::vector<float>& values, int fan_out);

// These set a tiled bfloat16 value, the same on every chip of the context's mesh.
void uniform_init(const autograd::TensorPtr& tensor, const ttnn::Shape& shape, UniformRange range);
void normal_init(const autograd::TensorPtr& tensor, const ttnn::Shape& shape, NormalParams params);
void constant_init(const autograd::TensorPtr& tensor, const ttnn::Shape& shape, float value);
void xavier_uniform_init(const autograd::TensorPtr& tensor, const ttnn::Shape& shape, FanParams params);
void xavier_normal_init(const autograd::TensorPtr& tensor, const ttnn::Shape& shape, FanParams params);
void kaiming_uniform_init(const autograd::TensorPtr& tensor, const ttnn::Shape& shape, int fan_in);
void kaiming_normal_init(const autograd::TensorPtr& tensor, const ttnn::Shape& shape, int fan_out);

}  // namespace init
}  // namespace ttml

#pragma GCC visibility pop
