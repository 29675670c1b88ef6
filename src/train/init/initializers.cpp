#include "tilework/train/init/initializers.hpp"

#include <algorithm>
#include <cmath>

#include "tilework/ops/creation/creation.hpp"
#include "tilework/train/autograd/auto_context.hpp"

namespace ttml {
namespace init {

using namespace tilework;

namespace {

template <class Distribution>
void draw_into(std::vector<float>& values, Distribution distribution) {
    std::mt19937& generator = autograd::ctx().get_generator();
    std::ranges::generate(values, [&] { return distribution(generator); });
}

float spread_for(const char* op, double gain, int64_t fan) {
    TT_FATAL(fan > 0, "{}: the fan must be positive, but is {}", op, fan);
    return static_cast<float>(std::sqrt(gain / static_cast<double>(fan)));
}

template <class Params>
void set_drawn(const autograd::TensorPtr& tensor, const Shape& shape, void (*fill)(std::vector<float>&, Params),
               Params params) {
    TT_FATAL(tensor != nullptr, "init: the tensor is null");
    std::vector<float> values(shape.volume());  // NOLINT(misc-const-correctness): `fill` writes to it
    fill(values, params);
    tensor->set_value(
        ttnn::from_buffer(values, shape, DataType::BFLOAT16, &autograd::ctx().get_device(), Layout::TILE));
}

}  // namespace

void uniform_init(std::vector<float>& values, UniformRange range) {
    TT_FATAL(range.a <= range.b, "uniform_init: the range from {} to {} is empty", range.a, range.b);
    draw_into(values, std::uniform_real_distribution<float>(range.a, range.b));
}

void normal_init(std::vector<float>& values, NormalParams params) {
    TT_FATAL(params.stddev > 0, "normal_init: the deviation must be positive, but is {}", params.stddev);
    draw_into(values, std::normal_distribution<float>(params.mean, params.stddev));
}

void constant_init(std::vector<float>& values, float value) { std::ranges::fill(values, value); }

void xavier_uniform_init(std::vector<float>& values, FanParams params) {
    const float limit = spread_for("xavier_uniform_init", 6, int64_t{params.fan_in} + params.fan_out);
    uniform_init(values, {-limit, limit});
}

void xavier_normal_init(std::vector<float>& values, FanParams params) {
    normal_init(values, {0, spread_for("xavier_normal_init", 2, int64_t{params.fan_in} + params.fan_out)});
}

void kaiming_uniform_init(std::vector<float>& values, int fan_in) {
    const float limit = spread_for("kaiming_uniform_init", 3, fan_in);
    uniform_init(values, {-limit, limit});
}

void kaiming_normal_init(std::vector<float>& values, int fan_out) {
    normal_init(values, {0, spread_for("kaiming_normal_init", 2, fan_out)});
}

void uniform_init(const autograd::TensorPtr& tensor, const Shape& shape, UniformRange range) {
    set_drawn(tensor, shape, uniform_init, range);
}

void normal_init(const autograd::TensorPtr& tensor, const Shape& shape, NormalParams params) {
    set_drawn(tensor, shape, normal_init, params);
}

void constant_init(const autograd::TensorPtr& tensor, const Shape& shape, float value) {
    set_drawn(tensor, shape, constant_init, value);
}

void xavier_uniform_init(const autograd::TensorPtr& tensor, const Shape& shape, FanParams params) {
    set_drawn(tensor, shape, xavier_uniform_init, params);
}

void xavier_normal_init(const autograd::TensorPtr& tensor, const Shape& shape, FanParams params) {
    set_drawn(tensor, shape, xavier_normal_init, params);
}

void kaiming_uniform_init(const autograd::TensorPtr& tensor, const Shape& shape, int fan_in) {
    set_drawn(tensor, shape, kaiming_uniform_init, fan_in);
}

void kaiming_normal_init(const autograd::TensorPtr& tensor, const Shape& shape, int fan_out) {
    set_drawn(tensor, shape, kaiming_normal_init, fan_out);
}

}  // namespace init
}  // namespace ttml
