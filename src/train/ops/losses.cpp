#include "tilework/train/ops/losses.hpp"

#include "tilework/ops/eltwise/broadcast.hpp"
#include "tilework/tile/gradients.hpp"
#include "tilework/tile/rows.hpp"
#include "tilework/train/ops/binary.hpp"
#include "tilework/train/ops/shapes.hpp"
#include "tilework/train/ops/support.hpp"
#include "tilework/train/ops/unary.hpp"

namespace ttml::TILEWORK_CURRENT {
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

Tensor row_losses(const char* op, Scores scores, const Tensor& prediction, const Tensor& target) {
    Tensor output = tiled_output(op, prediction, one_per_row(prediction.logical_shape()), DataType::FLOAT32);
    launch(op, {prediction, target}, output, [=](std::span<const Pages> pages, const Pages& out) {
        const std::vector<uint32_t> classes = checked_indices(op, pages[1], pages[0].shape(), -1);
        const BlockGrid grid = BlockGrid::of_rows(pages[0].shape());
        grid.for_each(1, [&](const Block& block, Lane* lanes) {
            pages[0].read(block, lanes, grid.stride());
            for (size_t row = 0; row < block.rows; ++row) {
                Lane* line = lanes + row * grid.stride();
                const double total = scores == Scores::Logits ? log_sum_exp_row(line, block.cols) : 0;
                line[0] = static_cast<Lane>(total - line[classes[block.matrix * out.height() + block.row + row]]);
            }
            out.write({block.matrix, block.row, 0, block.rows, 1}, lanes, grid.stride());
        });
    });
    return output;
}

Tensor row_losses_grad(Scores scores, const Tensor& prediction, const Tensor& target, const Tensor& grad) {
    constexpr const char* kOp = "class_loss_backward";
    Tensor output = tiled_output(kOp, prediction, prediction.logical_shape());
    launch(kOp, {prediction, target, grad}, output, [=](std::span<const Pages> pages, const Pages& out) {
        const std::vector<uint32_t> classes = checked_indices(kOp, pages[1], out.shape(), -1);
        const BlockGrid grid = BlockGrid::of_rows(out.shape());
        grid.for_each(1, [&](const Block& block, Lane* lanes) {
            const Scratch factors(block.rows);
            pages[2].read({block.matrix, block.row, 0, block.rows, 1}, factors.data(), 1);
            pages[0].read(block, lanes, grid.stride());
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
    });
    return output;
}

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
    return reduced(
        differentiable(row_losses(op, scores, x, classes), {prediction},
                       [=](const Tensor& grad) { prediction->add_grad(row_losses_grad(scores, x, classes, grad)); }),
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
}  // namespace ttml::TILEWORK_CURRENT
