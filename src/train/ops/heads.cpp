#include "tilework/train/ops/heads.hpp"

#include "tilework/ops/creation/creation.hpp"
#include "tilework/ops/transformer/head_moves.hpp"
#include "tilework/train/ops/support.hpp"

namespace ttml {
namespace ops {

using namespace tilework;

namespace {

const Tensor& sequences_of(std::string_view op, const autograd::TensorPtr& tensor) {
    const Tensor& value = float_value(op, tensor);
    TT_FATAL(value.logical_shape().rank() == 4 && value.logical_shape()[1] == 1,
             "{}: an input must be [B, 1, S, width], but is {}", op, value.logical_shape());
    return value;
}

/// As TT-NN's ops, but for heads of any size.
struct TakeHeads {
    static constexpr OpInfo kOp{.name = "split_heads"};
    Tensor input;
    uint32_t first;
    uint32_t heads;
    uint32_t size;
    TILEWORK_ARGUMENTS(input, first, heads, size)

    Tensor results() const {
        return tiled_output(kOp.name, input, {input.logical_shape()[0], heads, input.logical_shape()[2], size});
    }
    Tensor plan(Planner& card) const { return plan_pass(card, *this, "NlpCreateHeadsDeviceOperation", input, 1); }
    void run(const Run& run) const { copy_heads(run[input], {first}, run.result(), false); }
};

struct FuseHeads {
    static constexpr OpInfo kOp{.name = "join_heads"};
    Tensors parts;
    TILEWORK_ARGUMENTS(parts)

    Tensor results() const {
        const Shape& shape = parts[0].logical_shape();
        const uint64_t width = parts.size() * shape[1] * shape[3];
        return tiled_output(kOp.name, parts[0], Shape(std::array<uint64_t, 4>{shape[0], 1, shape[2], width}));
    }
    Tensor plan(Planner& card) const {
        return plan_pass(card, *this, "NLPConcatHeadsDeviceOperation", parts[0], parts.size());
    }
    void run(const Run& run) const { join_heads(pages_of(run, parts), run.result()); }
};

Tensor heads_of(const Tensor& input, uint32_t first, uint32_t heads, uint32_t size) {
    return launch(TakeHeads{input, first, heads, size});
}

/// Adds the gradients of `parts`, side by side, to that of the tensor that they were cut from.
void add_heads_grad(const autograd::TensorPtr& whole, std::initializer_list<autograd::TensorPtr> parts) {
    if (!wants_grad(whole) || std::ranges::none_of(parts, &autograd::Tensor::is_grad_initialized)) {
        return;
    }
    std::vector<Tensor> grads;
    for (const autograd::TensorPtr& part : parts) {
        grads.push_back(part->is_grad_initialized() ? part->get_grad() : ttnn::zeros_like(part->get_value()));
    }
    whole->add_grad(launch(FuseHeads{std::move(grads)}));
}

/// Makes all three the results of one node.
QueryKeyValue recorded(const QueryKeyValue& results, std::initializer_list<autograd::TensorPtr> inputs,
                       autograd::GradFunction backward) {
    if (std::ranges::any_of(inputs, wants_grad)) {
        const auto node = autograd::ctx().add_backward_node(std::move(backward), nodes_of(inputs));
        for (const autograd::TensorPtr& result : {std::get<0>(results), std::get<1>(results), std::get<2>(results)}) {
            result->set_requires_grad(node.has_value());
            result->set_node(node);
        }
    }
    return results;
}

}  // namespace

QueryKeyValue heads_creation(const autograd::TensorPtr& qkv, uint32_t num_heads) {
    const Tensor& input = sequences_of("heads_creation", qkv);
    const uint32_t width = input.logical_shape()[3];
    TT_FATAL(num_heads != 0 && width % (uint64_t{3} * num_heads) == 0,
             "heads_creation: {} does not divide into {} heads each of queries, keys and values", input.logical_shape(),
             num_heads);
    const uint32_t size = width / 3 / num_heads;
    const auto q = autograd::create_tensor(heads_of(input, 0, num_heads, size));
    const auto k = autograd::create_tensor(heads_of(input, num_heads, num_heads, size));
    const auto v = autograd::create_tensor(heads_of(input, 2 * num_heads, num_heads, size));
    return recorded({q, k, v}, {qkv}, [=] { add_heads_grad(qkv, {q, k, v}); });
}

QueryKeyValue grouped_heads_creation(const autograd::TensorPtr& qs, const autograd::TensorPtr& kvs, uint32_t num_heads,
                                     uint32_t num_groups) {
    const Tensor& queries = sequences_of("grouped_heads_creation", qs);
    const Tensor& pairs = sequences_of("grouped_heads_creation", kvs);
    const uint32_t width = queries.logical_shape()[3];
    TT_FATAL(num_heads != 0 && width % num_heads == 0 &&
                 pairs.logical_shape()[3] == uint64_t{2} * num_groups * (width / num_heads),
             "grouped_heads_creation: {} and {} do not divide into {} query heads and {} each of keys and values, all "
             "of one size",
             queries.logical_shape(), pairs.logical_shape(), num_heads, num_groups);
    const uint32_t size = width / num_heads;
    const auto q = autograd::create_tensor(heads_of(queries, 0, num_heads, size));
    const auto k = autograd::create_tensor(heads_of(pairs, 0, num_groups, size));
    const auto v = autograd::create_tensor(heads_of(pairs, num_groups, num_groups, size));
    return recorded({q, k, v}, {qs, kvs}, [=] {
        add_heads_grad(qs, {q});
        add_heads_grad(kvs, {k, v});
    });
}

autograd::TensorPtr heads_fusion(const autograd::TensorPtr& x) {
    const Tensor& input = float_value("heads_fusion", x);
    const Shape shape = input.logical_shape();
    TT_FATAL(shape.rank() == 4, "heads_fusion: the input must be [B, heads, S, D], but is {}", shape);
    return differentiable(launch(FuseHeads{{input}}), {x},
                          [=](const Tensor& grad) { x->add_grad(heads_of(grad, 0, shape[1], shape[3])); });
}

}  // namespace ops
}  // namespace ttml
