#include "tilework/train/ops/attention.hpp"

#include "tilework/base/math.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/train/ops/attention_bands.hpp"
#include "tilework/train/ops/support.hpp"

namespace ttml {
namespace ops {

using namespace tilework;

namespace {

constexpr const char* kAttention = "scaled_dot_product_attention";

void check_attention(const Shape& q, const Shape& k, const Shape& v) {
    TT_FATAL(q.rank() == 4 && k.rank() == 4 && v.rank() == 4 && q[0] == k[0] && q[3] == k[3] && k[0] == v[0] &&
                 k[1] == v[1] && k[2] == v[2] && k.volume() != 0,
             "the query must be [B, heads, S, D], and the key and the value [B, groups, T, D], but they are {}, {} "
             "and {}",
             q, k, v);
    TT_FATAL(q[1] % k[1] == 0, "{} heads do not divide into {} groups", q[1], k[1]);
}

void check_mask(const Shape& mask, const Shape& q, const Shape& k) {
    TT_FATAL(mask.rank() <= 4 && mask.from_end(1) == k[2] && mask.from_end(2) == q[2] &&
                 (mask.from_end(3) == 1 || mask.from_end(3) == q[1]) &&
                 (mask.from_end(4) == 1 || mask.from_end(4) == q[0]),
             "the mask must be [{} or 1, {} or 1, {}, {}], but is {}", q[0], q[1], q[2], k[2], mask);
}

/// tt-train's mask is 0 where a key is hidden, and TT-NN's is added to the scores.
struct TrainedAttention {
    static constexpr OpInfo kOp{.name = kAttention};
    Tensor q;
    Tensor k;
    Tensor v;
    OptionalTensor mask;
    bool causal;
    TILEWORK_ARGUMENTS(q, k, v, mask, causal)

    Tensor results() const { return tiled_output(kAttention, q, checked_shape()); }

    Shape checked_shape() const {
        const Shape& queries = q.logical_shape();
        const Shape& keys = k.logical_shape();
        check_attention(queries, keys, v.logical_shape());
        if (mask) {
            check_mask(mask->logical_shape(), queries, keys);
        }
        TT_FATAL(mask || !causal || queries[2] == keys[2],
                 "with no mask it is causal, which needs as many keys as queries, but they are {} and {}", keys,
                 queries);
        return {queries[0], queries[1], queries[2], v.logical_shape()[3]};
    }

    Tensor plan(Planner& card) const {
        Tensor result = results();
        add_program(card, "SDPAForwardDeviceOperation", 2);
        return result;
    }

    void run(const Run& run) const {
        Tensor terms;
        const auto additive_mask = [&]() -> const Pages& {
            terms = map_values<1>(
                kAttention, {run.tensor(mask.value_or(q))}, DataType::BFLOAT16, std::nullopt, std::nullopt,
                [](double shown) { return shown != 0 ? 0 : -std::numeric_limits<double>::infinity(); });
            return run[terms];
        };
        attention_forward({run[q], run[k], run[v], run[mask], causal}, additive_mask, run.result());
    }

    /// A core takes rows of tiles of the queries, and does `products` with all the keys for each.
    void add_program(Planner& card, const char* name, uint64_t products) const {
        const auto tiles = [](const Tensor& tensor, int dim) {
            return div_up(uint64_t{tensor.logical_shape()[dim]}, kTileSide);
        };
        const uint64_t rows = matrix_count(q.logical_shape()) * tiles(q, 2);
        const CoreRangeSet cores = card.cores_for(rows);
        const uint64_t scores = div_up(rows, cores.num_cores()) * tiles(k, 2);
        card.program(name, cores)
            .tiles(4 * (tiles(q, 3) + tiles(v, 3)), q.dtype())
            .does({.matrix_tiles = products * scores * tiles(q, 3),
                   .vector_tiles = scores,
                   .fidelity = MathFidelity::HiFi4});
    }
};

struct AttentionBackward {
    static constexpr OpInfo kOp{.name = "attention_backward"};
    Tensor q;
    Tensor k;
    Tensor v;
    OptionalTensor mask;
    bool causal;
    Tensor grad;
    TILEWORK_ARGUMENTS(q, k, v, mask, causal, grad)

    std::array<Tensor, 3> results() const {
        const Shape result = TrainedAttention{q, k, v, mask, causal}.checked_shape();
        TT_FATAL(grad.logical_shape() == result, "the gradient must be {}, but is {}", result, grad.logical_shape());
        const auto like = [](const Tensor& tensor) { return tiled_output(kOp.name, tensor, tensor.logical_shape()); };
        return {like(q), like(k), like(v)};
    }

    std::array<Tensor, 3> plan(Planner& card) const {
        std::array<Tensor, 3> grads = results();
        TrainedAttention{q, k, v, mask, causal}.add_program(card, "SDPABackwardDeviceOperation", 5);
        return grads;
    }

    void run(const Run& run) const {
        attention_backward({run[q], run[k], run[v], run[mask], causal}, run[grad],
                           {run.result(0), run.result(1), run.result(2)});
    }
};

autograd::TensorPtr attention(const autograd::TensorPtr& query, const autograd::TensorPtr& key,
                              const autograd::TensorPtr& value, const autograd::TensorPtr& mask, bool causal) {
    const TrainedAttention op{float_value(kAttention, query), float_value(kAttention, key),
                              float_value(kAttention, value),
                              mask != nullptr ? OptionalTensor(float_value(kAttention, mask)) : std::nullopt, causal};
    return differentiable(launch(op), {query, key, value}, [=](const Tensor& grad) {
        const std::array grads = launch(AttentionBackward{op.q, op.k, op.v, op.mask, causal, grad});
        add_summed_grad(query, [&] { return grads[0]; });
        add_summed_grad(key, [&] { return grads[1]; });
        add_summed_grad(value, [&] { return grads[2]; });
    });
}

}  // namespace

autograd::TensorPtr scaled_dot_product_attention(const autograd::TensorPtr& query, const autograd::TensorPtr& key,
                                                 const autograd::TensorPtr& value,
                                                 const autograd::OptionalTensorPtr& mask) {
    return attention(query, key, value, mask, true);
}

autograd::TensorPtr scaled_dot_product_attention_composite(const autograd::TensorPtr& query,
                                                           const autograd::TensorPtr& key,
                                                           const autograd::TensorPtr& value,
                                                           const autograd::OptionalTensorPtr& mask) {
    return attention(query, key, value, mask, false);
}

}  // namespace ops
}  // namespace ttml

namespace tilework {

Tensor attention_result(const Tensor& q, const Tensor& k, const Tensor& v, const OptionalTensor& mask, bool causal) {
    return launch(ttml::ops::TrainedAttention{q, k, v, mask, causal});
}

std::array<Tensor, 3> attention_gradients(const Tensor& q, const Tensor& k, const Tensor& v, const OptionalTensor& mask,
                                          bool causal, const Tensor& grad) {
    return launch(ttml::ops::AttentionBackward{q, k, v, mask, causal, grad});
}

}  // namespace tilework
