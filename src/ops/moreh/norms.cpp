#include "tilework/ops/moreh/norms.hpp"

#include "tilework/ops/moreh/steps.hpp"

namespace tilework::moreh {
namespace {

/// Both norms, as three views of the input.
struct NormViews {
    Shape lines;       // each row is normalized
    Shape scaled;      // its middle dimension has the parameters
    Shape parameters;  // broadcasts to `scaled`
    uint64_t tiles_in_a_line;

    Shape statistics() const { return {lines[0], 1}; }
};

Shape shape_from(std::initializer_list<uint64_t> dims) { return Shape(std::span(dims)); }

NormViews layer_views(const Tensor& input, uint32_t dims) {
    const Shape& shape = input.logical_shape();
    CARD_REQUIRES(dims != 0 && dims <= shape.rank(), "normalized_dims must be from 1 to the rank of {}, but is {}",
                  shape, dims);
    uint64_t inner = 1;
    uint64_t tiles = 1;
    for (uint32_t n = 1; n <= dims; ++n) {
        inner *= shape.from_end(n);
        tiles *= div_up(shape.from_end(n), n <= 2 ? kTileSide : 1);
    }
    const Shape lines = shape_from({shape.volume() / std::max<uint64_t>(inner, 1), inner});
    return {lines, lines, shape_from({1, inner}), tiles};
}

NormViews group_views(const Tensor& input, uint32_t groups) {
    const Shape& shape = input.logical_shape();
    CARD_REQUIRES(shape.rank() == 4 && groups != 0 && shape[1] % groups == 0,
                  "the channels of {} must be divisible into {} groups", shape, groups);
    const uint64_t pixels = uint64_t{shape[2]} * shape[3];
    return {shape_from({uint64_t{shape[0]} * groups, shape[1] / groups * pixels}),
            shape_from({shape[0], shape[1], pixels}),
            {1, shape[1], 1},
            uint64_t{shape[1] / groups} * div_up(shape[2], kTileSide) * div_up(shape[3], kTileSide)};
}

/// The result, the mean and the reciprocal of the deviation.
Tensors normalized(const Tensor& input, const NormViews& views, float eps, const OptionalTensor& gamma,
                   const OptionalTensor& beta) {
    const Tensor x = widened(input, views.lines);
    const Tensor mean = ttnn::mean(x, 1, true);
    const Tensor centred = ttnn::subtract(x, mean);
    const Tensor rstd = ttnn::rsqrt(ttnn::add(ttnn::mean(ttnn::square(centred), 1, true), eps));
    Tensor y = ttnn::reshape(ttnn::multiply(centred, rstd), views.scaled);
    y = gamma ? ttnn::multiply(y, widened(*gamma, views.parameters)) : y;
    y = beta ? ttnn::add(y, widened(*beta, views.parameters)) : y;
    return {ttnn::reshape(y, input.logical_shape()), mean, rstd};
}

/// Of the input, gamma and beta.
template <class Backward>
Tensors norm_gradients(const Backward& op, const NormViews& views) {
    using namespace ttnn;
    const Tensor rstd = widened(op.rstd, views.statistics());
    const Tensor standard =
        multiply(subtract(widened(op.input, views.lines), widened(op.mean, views.statistics())), rstd);
    const Tensor grad = widened(op.output_grad, views.scaled);
    const Tensor scaled = reshape(op.gamma ? multiply(grad, widened(*op.gamma, views.parameters)) : grad, views.lines);
    const Tensor along = multiply(standard, mean(multiply(scaled, standard), 1, true));
    const Tensor of_input = multiply(subtract(subtract(scaled, mean(scaled, 1, true)), along), rstd);
    const SmallVector<int> others = views.scaled.rank() == 2 ? SmallVector<int>{0} : SmallVector<int>{0, 2};
    const auto per_parameter = [&](const Tensor& terms) {
        return reshape(sum(terms, others, true), Shape{1, 1, 1, views.parameters[1]});
    };
    return {reshape(of_input, op.input.logical_shape()), per_parameter(multiply(grad, reshape(standard, views.scaled))),
            per_parameter(grad)};
}

Tensors those_given(const Tensors& values, const std::vector<bool>& gives, DataType dtype,
                    const std::array<OptionalTensor, 3>& supplied) {
    CARD_REQUIRES(gives.size() == 3, "are_required_outputs must be three, but are {}", gives.size());
    Tensors made;
    for (size_t i = 0; i < 3; ++i) {
        if (gives[i]) {
            made.push_back(delivered(values[i], dtype, supplied[i]));
        }
    }
    return made;
}

uint64_t all_of_l1(const Planner& card) { return card.chip().l1_bytes - card.chip().l1_unreserved_base; }

}  // namespace

Tensors LayerNorm::compose() const {
    return those_given(normalized(input, layer_views(input, normalized_dims), eps, gamma, beta), gives(), input.dtype(),
                       {output, mean, rstd});
}

Tensors LayerNorm::plan(Planner& card) const {
    return planned(card, *this, input, memory_config,
                   tiles_for_line(layer_views(input, normalized_dims).tiles_in_a_line, 10, 11, all_of_l1(card), 64));
}

Tensors LayerNormBackward::compose() const {
    return those_given(norm_gradients(*this, layer_views(input, normalized_dims)), gives(), input.dtype(),
                       {input_grad, gamma_grad, beta_grad});
}

Tensors LayerNormBackward::plan(Planner& card) const {
    return planned(card, *this, input, memory_config,
                   tiles_for_line(layer_views(input, normalized_dims).tiles_in_a_line, 2, 16, all_of_l1(card), 18));
}

Tensors GroupNorm::compose() const {
    Tensors values = normalized(input, group_views(input, num_groups), eps, gamma, beta);
    for (Tensor& statistic : std::span(values).subspan(1)) {
        statistic = ttnn::reshape(statistic, Shape{1, 1, input.logical_shape()[0], num_groups});
    }
    return those_given(values, gives(), input.dtype(), {output, mean, rstd});
}

Tensors GroupNorm::plan(Planner& card) const {
    return planned(card, *this, input, memory_config,
                   tiles_for_line(group_views(input, num_groups).tiles_in_a_line, 7, 12, all_of_l1(card), 64));
}

Tensors GroupNormBackward::compose() const {
    return those_given(norm_gradients(*this, group_views(input, num_groups)), gives(), input.dtype(),
                       {input_grad, gamma_grad, beta_grad});
}

Tensors GroupNormBackward::plan(Planner& card) const {
    return planned(card, *this, input, input_grad_memory_config,
                   tiles_for_line(group_views(input, num_groups).tiles_in_a_line, 2, 16, all_of_l1(card), 18));
}

}  // namespace tilework::moreh
