#include "tilework/train/ops/losses.hpp"

#include "tilework/ops/creation/creation.hpp"
#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/tile/gradients.hpp"
#include "tilework/tile/rows.hpp"
#include "tilework/train/ops/binary.hpp"
#include "tilework/train/ops/shapes.hpp"
#include "tilework/train/ops/support.hpp"
#include "tilework/train/ops/unary.hpp"

namespace ttml {
namespace ops {

using namespace tilework;

namespace {

/// What a prediction's rows hold.
enum class Scores : uint8_t { Logits, LogProbabilities };

autograd::TensorPtr reduced(const autograd::TensorPtr& losses, ReduceType reduce) {
    if (reduce == NONE) {
        return losses;
    }
    return scaled_sum(losses, {1, 1, 1, 1}, reduce == MEAN ? 1 / static_cast<float>(losses->get_shape().volume()) : 1);
}

Shape one_per_row(Shape shape) {
    shape[-1] = 1;
    return shape;
}

struct RowLosses {
    static constexpr OpInfo kOp{.name = "cross_entropy_loss"};
    Scores scores;
    Tensor prediction;
    Tensor target;
    TILEWORK_ARGUMENTS(scores, prediction, target)

    std::string_view name() const { return scores == Scores::Logits ? kOp.name : "nll_loss"; }
    Tensor results() const {
        return tiled_output(name(), prediction, one_per_row(prediction.logical_shape()), DataType::FLOAT32);
    }
    Tensor plan(Planner& card) const {
        return plan_pass(card, *this, "CrossEntropyForwardDeviceOperation", prediction, 3);
    }
    void run(const Run& run) const {
        const Pages& in = run[prediction];
        const Pages& out = run.result();
        const std::vector<uint32_t> classes = checked_indices(name(), run[target], in.shape(), -1);
        const BlockGrid grid = BlockGrid::of_rows(in.shape());
        grid.for_each(1, [&](const Block& block, Lane* lanes) {
            in.read(block, lanes, grid.stride());
            for (size_t row = 0; row < block.rows; ++row) {
                Lane* line = lanes + row * grid.stride();
                const double total = scores == Scores::Logits ? log_sum_exp_row(line, block.cols) : 0;
                line[0] = static_cast<Lane>(total - line[classes[block.matrix * out.height() + block.row + row]]);
            }
            out.write({block.matrix, block.row, 0, block.rows, 1}, lanes, grid.stride());
        });
    }
};

struct RowLossesGrad {
    static constexpr OpInfo kOp{.name = "class_loss_backward"};
    Scores scores;
    Tensor prediction;
    Tensor target;
    Tensor grad;
    TILEWORK_ARGUMENTS(scores, prediction, target, grad)

    Tensor results() const { return tiled_output(kOp.name, prediction, prediction.logical_shape()); }
    Tensor plan(Planner& card) const {
        return plan_pass(card, *this, "CrossEntropyBackwardDeviceOperation", prediction, 4);
    }
    void run(const Run& run) const {
        const Pages& in = run[prediction];
        const Pages& slopes = run[grad];
        const Pages& out = run.result();
        const std::vector<uint32_t> classes = checked_indices(kOp.name, run[target], out.shape(), -1);
        const BlockGrid grid = BlockGrid::of_rows(out.shape());
        grid.for_each(1, [&](const Block& block, Lane* lanes) {
            const Scratch factors(block.rows);
            slopes.read({block.matrix, block.row, 0, block.rows, 1}, factors.data(), 1);
            in.read(block, lanes, grid.stride());
            for (size_t row = 0; row < block.rows; ++row) {
                Lane* line = lanes + row * grid.stride();
                if (scores == Scores::Logits) {
                    softmax_row(line, block.cols);
                } else {
                    std::fill_n(line, block.cols, 0);
                }
                line[classes[block.matrix * out.height() + block.row + row]] -= 1;
                scale_lanes(line, block.cols, factors.data()[row]);
            }
            out.write(block, lanes, grid.stride());
        });
    }
};

autograd::TensorPtr class_loss(const char* op, Scores scores, const autograd::TensorPtr& prediction,
                               const autograd::TensorPtr& target, ReduceType reduce) {
    const Tensor& x = float_value(op, prediction);
    TT_FATAL(target != nullptr, "{}: the target is null", op);
    const Tensor& classes = target->get_value(autograd::PreferredPrecision::FULL);
    require_on_device(op, classes);
    const Shape& shape = x.logical_shape();
    const Shape& given = classes.logical_shape();
    TT_FATAL(!shape.empty() && shape[-1] != 0, "{}: the prediction {} has no classes", op, shape);
    if (is_floating_point(classes.dtype()) && given == shape) {
        const autograd::TensorPtr terms =
            mul(scores == Scores::Logits ? log_softmax(prediction, -1) : prediction, target);
        return reduced(scaled_sum(terms, one_per_row(shape), -1), reduce);
    }
    TT_FATAL(
        given.volume() == one_per_row(shape).volume() && (given.rank() < 2 || shape.rank() < 2 || given[0] == shape[0]),
        "{}: the target must be [B, S] for a prediction [B, 1, S, classes], but they are {} and {}", op, given, shape);
    return reduced(differentiable(launch(RowLosses{scores, x, classes}), {prediction},
                                  [=](const Tensor& grad) {
                                      prediction->add_grad(launch(RowLossesGrad{scores, x, classes, grad}));
                                  }),
                   reduce);
}

}  // namespace

autograd::TensorPtr mse_loss(const autograd::TensorPtr& prediction, const autograd::TensorPtr& target,
                             ReduceType reduce) {
    const Tensor& x = float_value("mse_loss", prediction);
    const Tensor& y = float_value("mse_loss", target);
    const Tensor squares = map_values<2>("mse_loss", {x, y}, DataType::FLOAT32, std::nullopt, std::nullopt,
                                         [](double a, double b) { return (a - b) * (a - b); });
    const auto backward = [=](const Tensor& grad) {
        const auto slope = [&](const Tensor& own, const Tensor& other) {
            return map_values<3>("mse_loss_backward", {grad, own, other}, DataType::BFLOAT16, std::nullopt,
                                 std::nullopt, [](double g, double a, double b) { return 2 * g * (a - b); });
        };
        add_summed_grad(prediction, [&] { return slope(x, y); });
        add_summed_grad(target, [&] { return slope(y, x); });
    };
    return reduced(differentiable(squares, {prediction, target}, backward), reduce);
}

autograd::TensorPtr cross_entropy_loss(const autograd::TensorPtr& prediction, const autograd::TensorPtr& target,
                                       ReduceType reduce) {
    return class_loss("cross_entropy_loss", Scores::Logits, prediction, target, reduce);
}

autograd::TensorPtr nll_loss(const autograd::TensorPtr& prediction, const autograd::TensorPtr& target,
                             ReduceType reduce) {
    return class_loss("nll_loss", Scores::LogProbabilities, prediction, target, reduce);
}

}  // namespace ops
}  // namespace ttml

namespace tilework {

Tensor cross_entropy_gradient(const Tensor& logits, const Tensor& classes, float scale) {
    require_on_device("cross_entropy_bw", logits);
    const Shape rows = ttml::ops::one_per_row(logits.logical_shape());
    TT_FATAL(classes.logical_volume() == rows.volume(), "cross_entropy_bw: the logits are {}, but the classes are {}",
             logits.logical_shape(), classes.logical_shape());
    return launch(ttml::ops::RowLossesGrad{ttml::ops::Scores::Logits, logits, classes,
                                           ttnn::full(rows, scale, DataType::FLOAT32, Layout::TILE, *logits.device())});
}

}  // namespace tilework
