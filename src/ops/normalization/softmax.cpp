#include "tilework/ops/normalization/softmax.hpp"

#include <atomic>
#include <cmath>

#include "tilework/base/math.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/memory/slabs.hpp"
#include "tilework/ops/card_defaults.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/normalization/softmax_op.hpp"
#include "tilework/tile/card_rows.hpp"
#include "tilework/tile/columns.hpp"
#include "tilework/tile/rows.hpp"

namespace tilework {
namespace {

enum class MaskForm : uint8_t { FirstRow, FoldedRow, Rows };

struct Masking {
    float scale = 1;
    MaskForm form = MaskForm::FirstRow;
};

/// The mask for a block, into lanes that have room for a tile's width more. Returns its row pitch.
size_t read_mask(const Pages& mask, MaskForm form, Block block, Lane* lanes, size_t stride) {
    if (form == MaskForm::FoldedRow) {
        mask.read({block.matrix, 0, 0, mask.height(), kTileSide}, lanes, kTileSide);
        return 0;
    }
    if (form == MaskForm::FirstRow) {
        mask.read({block.matrix, 0, 0, 1, block.cols}, lanes, stride);
        return 0;
    }
    for (uint32_t done = 0; done < block.rows;) {
        const uint32_t row = (block.row + done) % mask.height();
        const uint32_t rows = std::min(block.rows - done, mask.height() - row);
        mask.read({block.matrix, row, 0, rows, block.cols}, lanes + done * stride, stride);
        done += rows;
    }
    return stride;
}

void add_mask(const Pages& mask, Masking masking, Block block, uint64_t matrices, Lane* lanes, size_t stride) {
    const Scratch terms(block.rows * stride + kTileSide);
    block.matrix /= matrices / matrix_count(mask.shape());
    const size_t pitch = read_mask(mask, masking.form, block, terms.data(), stride);
    for (size_t row = 0; row < block.rows; ++row) {
        Lane* values = lanes + row * stride;
        const Lane* added = terms.data() + row * pitch;
        for (size_t col = 0; col < block.cols; ++col) {
            values[col] = values[col] * masking.scale + added[col];
        }
    }
}

void scale_block(float scale, const Block& block, Lane* lanes, size_t stride) {
    for (size_t row = 0; row < block.rows; ++row, lanes += stride) {
        std::transform(lanes, lanes + block.cols, lanes, [scale](Lane score) { return score * scale; });
    }
}

/// Throws if the mask is none of them.
MaskForm mask_form(const Softmax& op, const Tensor& mask) {
    const Shape& shape = op.input_tensor.logical_shape();
    const Shape& own = mask.logical_shape();
    const uint32_t width = shape.from_end(1);
    if (mask.has_2d_shards() && own == shape) {
        return MaskForm::Rows;
    }
    const bool has_batches = shape.rank() > (op.is_attention() ? 2 : 3) && op.kind != Softmax::Kind::SharedCausal;
    CARD_REQUIRES(matrix_count(own) == (has_batches ? shape[0] : 1) && (own.rank() < 4 || own.from_end(3) == 1) &&
                      own.from_end(2) != 0,
                  "Input and mask batch sizes must match, and the mask's intermediate dimensions must be 1, got {} for "
                  "input and {} for mask",
                  shape, own);
    if (!op.is_causal_mask && mask.layout() == Layout::ROW_MAJOR && own.from_end(1) == kTileSide &&
        own.from_end(2) == div_up(width, kTileSide)) {
        return MaskForm::FoldedRow;
    }
    CARD_REQUIRES(own.from_end(1) >= width && own.from_end(1) <= round_up(width, kTileSide),
                  "Input and mask inner dimensions must match, got input: {} vs mask: {}", shape, own);
    return op.is_causal_mask ? MaskForm::Rows : MaskForm::FirstRow;
}

/// In place, a card accepts a mask of any height, and gives batch N the first row of its Nth row of tiles.
void check_tall_mask(const Pages& mask) {
    const uint32_t tile_rows = div_up(mask.height(), kTileSide);
    std::vector<Lane> used(mask.width());
    std::vector<Lane> meant(mask.width());
    for (uint64_t batch = 0; batch < matrix_count(mask.shape()); ++batch) {
        const auto first = static_cast<uint32_t>(batch % tile_rows * kTileSide);
        mask.read({batch / tile_rows, first, 0, 1, mask.width()}, used.data(), used.size());
        for (uint32_t row = 0; row < mask.height(); ++row) {
            mask.read({batch, row, 0, 1, mask.width()}, meant.data(), meant.size());
            TT_FATAL(meant == used,
                     "Mask height must be 1 or 32 unless the mask is causal, but it is {}, and a card would not use "
                     "row {} of batch {}; say that it is causal",
                     mask.shape(), row, batch);
        }
    }
}

/// Whether exp(row) all vanishes, or has a sum so large that its reciprocal does. Neither is so of a row that has no
/// softmax at all.
bool is_beyond_exp(const Lane* row, size_t count, Lane largest) {
    constexpr double kMostLog = 87.3365;  // of 2^126
    if (!std::isfinite(largest) || std::abs(largest) > kMostLog) {
        return std::isfinite(largest);
    }
    if (largest + std::log(static_cast<double>(count)) < kMostLog) {
        return false;
    }
    double sum = 0;
    for (size_t i = 0; i < count; ++i) {
        sum += std::exp(static_cast<double>(row[i]));
    }
    return std::log(sum) > kMostLog;
}

CardSfpu sfpu_for(const Softmax& op, const CardMath& card) {
    const auto& config = op.compute_kernel_config;
    return {card, config ? config->math_approx_mode : op.input_tensor.dtype() != DataType::FLOAT32};
}

/// Only the kernel for attention lets math_approx_mode reach the exponential.
Approximation exp_approximation(const Softmax& op, const CardSfpu& sfpu) {
    return sfpu.approx_mode && op.uses_attention_kernel() ? Approximation::Yes : Approximation::No;
}

void softmax_of_row(const Softmax& op, Lane* row, size_t count, const CardMath* card) {
    if (card == nullptr) {
        softmax_row(row, count);
        return;
    }
    const CardSfpu sfpu = sfpu_for(op, *card);
    softmax_row(row, count, sfpu, exp_approximation(op, sfpu));
}

void run_along_rows(const Softmax& op, const Run& run) {
    const Pages& out = run.result();
    const Pages* terms = run[op.mask];
    const Masking masking{op.scale.value_or(1), op.mask ? mask_form(op, *op.mask) : MaskForm::FirstRow};
    if (terms != nullptr && masking.form == MaskForm::FirstRow && terms->height() > kTileSide) {
        check_tall_mask(*terms);
    }
    const auto prepare = [&](const Block& block, Lane* lanes, size_t stride) {
        if (terms != nullptr) {
            add_mask(*terms, masking, block, matrix_count(out.shape()), lanes, stride);
        } else if (masking.scale != 1) {
            scale_block(masking.scale, block, lanes, stride);
        }
    };
    const CardMath* card = out.card();
    if (op.numeric_stable || !op.uses_attention_kernel() || (card == nullptr && !run.is_checked())) {
        map_rows(run[op.input_tensor], out, prepare, [&](Lane* row) { softmax_of_row(op, row, out.width(), card); });
        return;
    }
    std::atomic<Lane> worst = 0;
    map_rows(run[op.input_tensor], out, prepare, [&](Lane* row) {
        const Lane largest = *std::max_element(row, row + out.width());
        const bool is_lost = is_beyond_exp(row, out.width(), largest);
        for (Lane seen = worst; is_lost && std::abs(largest) > std::abs(seen);) {
            seen = worst.compare_exchange_weak(seen, largest) ? largest : seen;
        }
        if (card == nullptr) {
            softmax_row(row, out.width());
        } else if (is_lost) {
            std::fill_n(row, out.width(), 0);
        } else {
            const CardSfpu sfpu = sfpu_for(op, *card);
            unstable_softmax_row(row, out.width(), sfpu, exp_approximation(op, sfpu));
        }
    });
    if (const Lane largest = worst; largest != 0) {
        run.diverges(fmt::format("a row's largest score is {}, so its exponentials {} and a card returns zeros for it",
                                 largest, largest > 0 ? "overflow" : "underflow"),
                     "pass numeric_stable=True");
    }
}

}  // namespace

std::string_view Softmax::name() const {
    constexpr std::array kNames{
        "softmax",           "scale_mask_softmax",          "attention_softmax",
        "softmax_in_place",  "scale_mask_softmax_in_place", "scale_causal_mask_hw_dims_softmax_in_place",
        "attention_softmax_"};
    return kNames.at(static_cast<size_t>(kind));
}

uint32_t Softmax::axis_from_end() const {
    const Shape& shape = input_tensor.logical_shape();
    return std::max(static_cast<uint32_t>(shape.rank()), 1U) - axis_of(name(), dim, shape);
}

CardMath Softmax::math() const {
    const bool is_wide = has_wide_dst();
    const bool is_wormhole = input_tensor.device()->arch() != ARCH::BLACKHOLE;
    const MathFidelity fidelity = is_wide && is_wormhole ? MathFidelity::HiFi3 : MathFidelity::HiFi4;
    return math_of(compute_kernel_config, CardMath{.phases = phases_of(fidelity), .wide_dst = is_wide});
}

OutputSpec Softmax::result_spec() const {
    const Shape& shape = input_tensor.logical_shape();
    const bool is_trivial = shape.empty() || shape.volume() == 0;
    // Upstream does not undo its own change of rank here.
    const bool gains_rank = kind == Kind::Attention && !mask && shape.rank() < 4;
    return {gains_rank ? shape.to_rank(4) : shape, input_tensor.dtype(),
            is_trivial ? input_tensor.layout() : Layout::TILE};
}

Tensor Softmax::results() const {
    require_floats(name(), input_tensor);
    CARD_REQUIRES(axis_from_end() == 1 || !is_in_place(),
                  "Invalid dimension: {}. Currently softmax inplace supports dim -1.", dim);
    if (mask) {
        require_floats(name(), *mask);
        mask_form(*this, *mask);
        if (is_in_place()) {
            require_apart(name(), *mask, input_tensor);
        }
    }
    return is_in_place() ? input_tensor : make_output(name(), input_tensor, result_spec(), memory_config);
}

void Softmax::run(const Run& run) const {
    if (axis_from_end() == 1) {
        run_along_rows(*this, run);
        return;
    }
    const uint32_t axis = axis_of(name(), dim, input_tensor.logical_shape());
    const Pages& out = run.result();
    if (out.card() == nullptr) {
        const Pages& in = run[input_tensor];
        const uint32_t length = out.shape()[axis];
        const Slabs slabs(out.shape(), axis, length);
        slabs.for_each(length, [&](const Block& patch, Lane* lanes) {
            slabs.read(in, patch, lanes);
            softmax_columns({lanes, slabs.pitch(), length, patch.rows * slabs.stride()});
            slabs.write(out, patch, lanes);
        });
        return;
    }
    const Tensor swapped = swap_with_last(name(), run.tensor(input_tensor), axis, DataType::FLOAT32);
    const Pages& rows = run[swapped];
    map_rows(
        rows, rows, [](const Block& /*block*/, Lane* /*lanes*/, size_t /*stride*/) {},
        [&](Lane* row) { softmax_of_row(*this, row, rows.width(), out.card()); });
    swap_with_last(name(), swapped, axis, input_tensor.dtype(), run.result_tensor());
}

}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor softmax(const Tensor& input, int dim, const OptionalMemoryConfig& memory_config,
               const OptionalComputeConfig& compute_kernel_config, bool numeric_stable) {
    return launch(Softmax{.input_tensor = input,
                          .kind = Softmax::Kind::Plain,
                          .dim = dim,
                          .memory_config = memory_config,
                          .compute_kernel_config = compute_kernel_config,
                          .numeric_stable = numeric_stable});
}

Tensor softmax_in_place(const Tensor& input, int dim, const SoftmaxProgramConfig& program_config,
                        const OptionalComputeConfig& compute_kernel_config, bool numeric_stable) {
    return launch(Softmax{.input_tensor = input,
                          .kind = Softmax::Kind::PlainInPlace,
                          .dim = dim,
                          .program_config = program_config,
                          .compute_kernel_config = compute_kernel_config,
                          .numeric_stable = numeric_stable});
}

Tensor scale_mask_softmax(const Tensor& input, std::optional<float> scale, const OptionalTensor& mask,
                          const OptionalMemoryConfig& memory_config, bool is_causal_mask,
                          const OptionalComputeConfig& compute_kernel_config, bool numeric_stable) {
    return launch(Softmax{.input_tensor = input,
                          .kind = Softmax::Kind::Masked,
                          .scale = scale,
                          .mask = mask,
                          .is_causal_mask = is_causal_mask,
                          .memory_config = memory_config,
                          .compute_kernel_config = compute_kernel_config,
                          .numeric_stable = numeric_stable});
}

Tensor scale_mask_softmax_in_place(const Tensor& input, std::optional<float> scale, const OptionalTensor& mask,
                                   const SoftmaxProgramConfig& program_config, bool is_causal_mask,
                                   const OptionalComputeConfig& compute_kernel_config, bool numeric_stable) {
    return launch(Softmax{.input_tensor = input,
                          .kind = Softmax::Kind::MaskedInPlace,
                          .scale = scale,
                          .mask = mask,
                          .is_causal_mask = is_causal_mask,
                          .program_config = program_config,
                          .compute_kernel_config = compute_kernel_config,
                          .numeric_stable = numeric_stable});
}

Tensor scale_causal_mask_hw_dims_softmax_in_place(const Tensor& input, std::optional<float> scale,
                                                  const OptionalTensor& mask,
                                                  const SoftmaxProgramConfig& program_config,
                                                  const OptionalComputeConfig& compute_kernel_config,
                                                  bool numeric_stable) {
    return launch(Softmax{.input_tensor = input,
                          .kind = Softmax::Kind::SharedCausal,
                          .scale = scale,
                          .mask = mask,
                          .is_causal_mask = true,
                          .program_config = program_config,
                          .compute_kernel_config = compute_kernel_config,
                          .numeric_stable = numeric_stable});
}

}  // namespace ttnn_builtin::ops
