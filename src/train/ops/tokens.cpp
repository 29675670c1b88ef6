#include "tilework/train/ops/tokens.hpp"

#include <cmath>

#include "tilework/ops/creation/random.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/ops/reduction/reduction.hpp"
#include "tilework/ops/transformer/embedding.hpp"
#include "tilework/tile/elementwise.hpp"
#include "tilework/train/ops/support.hpp"

namespace ttml {
namespace ops {

using namespace tilework;

namespace {

/// TT-NN's op, for ids of any dtype, with a result [B, 1, S, width].
struct TrainedEmbedding {
    static constexpr OpInfo kOp{.name = "embedding"};
    Tensor ids;
    Tensor table;
    TILEWORK_ARGUMENTS(ids, table)

    Shape shape() const { return {ids.logical_shape()[0], 1, ids.logical_shape()[-1], table.logical_shape()[-1]}; }

    Tensor compose() const {
        Tensor output = tiled_output(kOp.name, table, shape());
        launch(EmbedTokens{.input_tensor = ids,
                           .weight = table,
                           .layout = Layout::TILE,
                           .output_tensor = ttnn::reshape(output, Shape{shape()[0], shape()[2], shape()[3]})});
        return output;
    }

    Tensor plan(Planner& card) const {
        Tensor result = tiled_output(kOp.name, table, shape());
        add_pass(card, "EmbeddingsDeviceOperation", result, 2);
        return result;
    }
};

struct EmbeddingGrad {
    static constexpr OpInfo kOp{.name = "embedding_backward"};
    Tensor ids;
    Tensor grad;
    Shape shape;
    TILEWORK_ARGUMENTS(ids, grad, shape)

    Tensor results() const { return tiled_output(kOp.name, grad, shape); }
    Tensor plan(Planner& card) const { return plan_pass(card, *this, "EmbeddingBackwardDeviceOperation", grad, 3); }
    void run(const Run& run) const {
        const Pages& slopes = run[grad];
        const Pages& out = run.result();
        // By row of the weight and then by position, which fixes the order of each sum.
        std::vector<std::pair<uint32_t, uint32_t>> uses;
        for (const uint32_t id : checked_indices(kOp.name, run[ids], out.shape(), -2)) {
            uses.emplace_back(id, uses.size());
        }
        std::ranges::sort(uses);
        const BinaryRoutine add_lanes = binary_routine(BinaryOpType::ADD, LaneKind::Float);
        const uint32_t length = slopes.height();
        produce(out, true, [&](const Block& block, Lane* lanes, size_t stride) {
            const Scratch term(stride);
            std::fill_n(lanes, block.rows * stride, 0);
            auto use = std::ranges::lower_bound(uses, std::pair(block.row, 0U));
            for (; use != uses.end() && use->first < block.row + block.rows; ++use) {
                Lane* total = lanes + (use->first - block.row) * stride;
                slopes.read({use->second / length, use->second % length, block.col, 1, block.cols}, term.data(),
                            stride);
                add_lanes(total, term.data(), total, stride);
            }
        });
    }
};

}  // namespace

autograd::TensorPtr embedding_op(const autograd::TensorPtr& tensor, const autograd::TensorPtr& weight) {
    const Tensor& table = float_value("embedding", weight);
    TT_FATAL(tensor != nullptr, "embedding: the ids are null");
    const Tensor& ids = tensor->get_value(autograd::PreferredPrecision::FULL);
    require_on_device("embedding", ids);
    const Shape& at = ids.logical_shape();
    const Shape shape = table.logical_shape();
    TT_FATAL(shape.rank() >= 2 && matrix_count(shape) == 1, "embedding: the weight must be one matrix, but is {}",
             shape);
    TT_FATAL(at.rank() >= 2 && at.volume() == uint64_t{at[0]} * at[-1],
             "embedding: the ids must be [B, 1, 1, S] or [B, S], but are {}", at);

    return differentiable(launch(TrainedEmbedding{ids, table}), {weight},
                          [=](const Tensor& grad) { weight->add_grad(launch(EmbeddingGrad{ids, grad, shape})); });
}

autograd::TensorPtr sample_op(const autograd::TensorPtr& logits, float temperature, uint32_t seed,
                              const autograd::OptionalTensorPtr& logits_padding_mask) {
    const Tensor& x = float_value("sample", logits);
    TT_FATAL(temperature >= 0, "sample: the temperature must not be negative, but is {}", temperature);
    while (seed == 0 && temperature != 0) {
        seed = static_cast<uint32_t>(autograd::ctx().get_generator()());
    }
    const Operand mask =
        logits_padding_mask != nullptr ? Operand(float_value("sample", logits_padding_mask)) : Operand(0);
    const Tensor noise =
        temperature == 0 ? x
                         : ttnn::rand(x.logical_shape(), *x.device(), DataType::FLOAT32, Layout::TILE, {}, 0, 1, seed);
    // The largest of the scores with Gumbel noise is a draw from their softmax.
    const Tensor scores = map_values<3>(
        "sample", {x, mask, noise}, DataType::FLOAT32, std::nullopt, std::nullopt,
        [temperature](double logit, double hidden, double uniform) {
            return (temperature == 0 ? logit : logit / temperature - std::log(-std::log(uniform))) - hidden;
        });
    return autograd::create_tensor(ttnn::argmax(scores, -1, true));
}

}  // namespace ops
}  // namespace ttml
