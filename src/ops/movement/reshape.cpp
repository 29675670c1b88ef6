#include "tilework/ops/movement/reshape.hpp"

#include <numeric>
#include <utility>

#include "tilework/base/text.hpp"
#include "tilework/memory/row_copies.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/core/card.hpp"
#include "tilework/ops/movement/reshaping_ops.hpp"
#include "tilework/tensor/copy.hpp"

namespace tilework {
namespace {

void read_flat(const Pages& pages, uint64_t first, uint32_t count, Lane* lanes) {
    uint64_t row = first / pages.width();
    for (auto col = static_cast<uint32_t>(first % pages.width()); count > 0; col = 0, ++row) {
        const uint32_t run = std::min(count, pages.width() - col);
        pages.read({row / pages.height(), static_cast<uint32_t>(row % pages.height()), col, 1, run}, lanes, run);
        lanes += run;
        count -= run;
    }
}

/// A stretch of `width` values lies in one row on both sides.
void reshape_by_rows(const Pages& in, const Pages& out, uint32_t width) {
    const uint32_t in_width = in.width();
    const uint32_t height = in.height();
    const uint32_t stored_height = in.layout().padded.from_end(2);
    const bool is_even = matrix_count(in.layout().padded) == matrix_count(in.shape());
    const uint32_t rows_on = out.width() / in_width;
    const uint32_t cols_on = out.width() % in_width;
    copy_rows(in, out, width, [=, &in, &out](const Block& block, std::span<RowStart> starts) {
        const uint64_t first = (block.matrix * out.height() + block.row) * out.width() + block.col;
        uint64_t row = first / in_width;
        auto col = static_cast<uint32_t>(first % in_width);
        uint64_t top = in.first_row(row / height);
        uint64_t matrix = row / height;
        row %= height;
        for (RowStart& start : starts) {
            start = {top + row, col};
            col += cols_on;
            row += rows_on + (col >= in_width ? 1 : 0);
            col -= col >= in_width ? in_width : 0;
            if (row >= height) {
                const uint64_t matrices = row < uint64_t{2} * height ? 1 : row / height;
                row -= matrices * height;
                matrix += matrices;
                top = is_even ? top + matrices * stored_height : in.first_row(matrix);
            }
        }
    });
}

void reshape_pages(const Pages& in, const Pages& out, std::optional<Lane> pad) {
    const uint32_t width = std::gcd(in.width(), out.width());
    const bool has_rows = in.width() != 0 && out.layout().small_tile_height == 0 &&
                          (in.tiled() || out.tiled() ? width % kTileSide == 0 : width >= kFaceSide);
    if (has_rows && (!pad || out.shape() == out.layout().padded)) {
        reshape_by_rows(in, out, width);
        return;
    }
    produce_copy(in, out, pad, [&](const Block& block, Lane* lanes, size_t stride) {
        for (size_t row = 0; row < block.rows; ++row) {
            const uint64_t first = (block.matrix * out.height() + block.row + row) * out.width() + block.col;
            read_flat(in, first, block.cols, lanes + row * stride);
        }
    });
}

struct ReshapeInto {
    static constexpr OpInfo kOp{.name = "reshape_into", .runs_on_host = true};
    Tensor from;
    Tensor to;
    std::string op;
    std::optional<Lane> padding;
    TILEWORK_ARGUMENTS(from, to, op, padding)

    std::string_view name() const { return op; }
    Tensor results() const { return overwritten(to); }
    Tensor plan(Planner& card) const {
        moving_program(card, "ReshapeViewDeviceOperation", from, to).tiles(2, to.dtype());
        return to;
    }
    void run(const Run& run) const { reshape_pages(run[from], run.result(), padding); }
};

Tensor reshape_as(std::string_view op, const Tensor& input, const Shape& shape) {
    return launch(Reshape{.input = input, .shape = shape, .op = op});
}

}  // namespace

Shape inferred_shape(std::string_view op, const Shape& old, const std::vector<int64_t>& dims) {
    return on_behalf_of(op, [&] {
        CARD_REQUIRES(std::ranges::count(dims, -1) <= 1, "only one dimension can be -1, but [{}] was asked of {}",
                      join(dims), old);
        std::vector<int64_t> known = dims;
        if (const auto open = std::ranges::find(known, -1); open != known.end()) {
            *open = 1;
            const uint64_t rest = Shape(known).volume();
            CARD_REQUIRES(rest != 0 && old.volume() % rest == 0, "Invalid arguments to reshape: {} cannot become [{}]",
                          old, join(dims));
            *open = static_cast<int64_t>(old.volume() / rest);
        }
        return Shape(known);
    });
}

void reshape_into(std::string_view op, const Tensor& from, const Tensor& to, std::optional<Scalar> pad_value) {
    launch(ReshapeInto{from, to, std::string(op), padding_lane(op, pad_value, to.dtype())});
}

bool Reshape::only_moves() const {
    return shape == input.logical_shape() && padded_shape.value_or(shape) == input.padded_shape() && memory_config &&
           *memory_config != input.memory_config() && !is_left_open(*memory_config);
}

std::optional<Tensor> Reshape::view() const {
    // A card asks no more of the memory than this, and a view stays where it is.
    const MemoryConfig& old = input.memory_config();
    const bool stays = !memory_config || input.device() == nullptr ||
                       (memory_config->has_2d_shards() == old.has_2d_shards() &&
                        memory_config->is_l1() == old.is_l1() && !only_moves());
    if (!stays || !padded_shape) {
        return stays ? reshaped_view(input, shape) : std::nullopt;
    }
    // Programs pass padded shapes that are not whole tiles, which the layout pads further.
    const Shape stored = TensorSpec(shape, *padded_shape, {input.dtype(), input.layout(), {}}).padded_shape();
    const uint64_t volume = input.physical_volume();
    if (padded_shape->volume() == volume && stored.volume() == volume &&
        stored.from_end(1) == input.padded_shape().from_end(1)) {
        return input.reshape(shape, *padded_shape);
    }
    return std::nullopt;
}

Tensor Reshape::results() const {
    CARD_REQUIRES(shape.volume() == input.logical_volume(), "Invalid arguments to reshape: {} and {} differ in volume",
                  input.logical_shape(), shape);
    padding_lane(op, pad_value, input.dtype());
    return make_output(op, input, {shape, input.dtype(), input.layout(), padded_shape}, memory_config);
}

void Reshape::run(const Run& run) const {
    reshape_pages(run[input], run.result(), padding_lane(op, pad_value, input.dtype()));
}

}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor reshape(const Tensor& input, const Shape& shape, const OptionalMemoryConfig& memory_config,
               const std::optional<Scalar>& pad_value) {
    return launch(Reshape{input, shape, std::nullopt, memory_config, pad_value});
}

Tensor reshape(const Tensor& input, std::span<const int32_t> shape, const OptionalMemoryConfig& memory_config,
               const std::optional<Scalar>& pad_value) {
    return reshape(input, inferred_shape("reshape", input.logical_shape(), {shape.begin(), shape.end()}), memory_config,
                   pad_value);
}

Tensor reshape(const Tensor& input, const Shape& logical_shape, const Shape& padded_shape,
               const OptionalMemoryConfig& memory_config, const std::optional<Scalar>& pad_value) {
    return launch(Reshape{input, logical_shape, padded_shape, memory_config, pad_value});
}

Tensor view(const Tensor& input, std::span<const int32_t> shape) {
    return input.reshape(inferred_shape("view", input.logical_shape(), {shape.begin(), shape.end()}));
}

Tensor squeeze(const Tensor& input) {
    SmallVector<int> all(input.logical_shape().rank());
    std::iota(all.begin(), all.end(), 0);
    return squeeze(input, all);
}

Tensor squeeze(const Tensor& input, const SmallVector<int>& dims) {
    const Shape& old = input.logical_shape();
    std::array<bool, kMaxRank> named{};
    for (const int dim : dims) {
        const bool was_named = std::exchange(named[axis_of("squeeze", dim, old)], true);
        CARD_REQUIRES(!was_named, "squeeze: dim {} appears multiple times in the list of dims [{}]", dim, join(dims));
    }
    Shape shape;
    for (uint32_t axis = 0; axis < old.rank(); ++axis) {
        if (old[axis] != 1 || !named[axis]) {
            shape.push_back(old[axis]);
        }
    }
    return reshape_as("squeeze", input, shape);
}

Tensor unsqueeze(const Tensor& input, int dim) {
    const Shape& old = input.logical_shape();
    const auto rank = static_cast<int>(old.rank());
    CARD_REQUIRES(dim >= -rank - 1 && dim <= rank, "unsqueeze: cannot add dimension {} to {}", dim, old);
    TILEWORK_REQUIRES(rank < kMaxRank, "unsqueeze: cannot add dimension {} to {}, as ranks end at {}", dim, old,
                      kMaxRank);
    std::vector<uint32_t> dims(old.begin(), old.end());
    dims.insert(dims.begin() + (dim < 0 ? dim + rank + 1 : dim), 1);
    return reshape_as("unsqueeze", input, Shape(dims));
}

Tensor unsqueeze_to_4D(const Tensor& input) {
    CARD_REQUIRES(input.logical_shape().rank() <= 4, "unsqueeze_to_4D: {} has more than four dimensions",
                  input.logical_shape());
    return reshape_as("unsqueeze_to_4D", input, input.logical_shape().to_rank(4));
}

}  // namespace ttnn_builtin::ops
