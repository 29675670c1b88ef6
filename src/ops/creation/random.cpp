#include "tilework/ops/creation/random.hpp"

#include <cmath>
#include <numbers>

#include "tilework/base/math.hpp"
#include "tilework/base/random.hpp"
#include "tilework/memory/blocks.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/creation/creation.hpp"
#include "tilework/ops/creation/entropy.hpp"
#include "tilework/tensor/values.hpp"

namespace tilework {
namespace {

uint64_t stream_of(std::optional<uint32_t> seed) { return seed ? scrambled(*seed) : unseeded_stream(); }

uint64_t stream_unless_zero(uint32_t seed) { return stream_of(seed != 0 ? std::optional(seed) : std::nullopt); }

/// In [0, 1).
double unit_of(uint64_t bits) { return static_cast<double>(bits >> 32) * 0x1p-32; }

/// The largest value of the dtype that is not above `x`, so that rounding cannot reach the open end of a range.
float rounded_down(double x, DataType dtype) {
    auto value = static_cast<float>(x);
    value = value > x ? std::nextafter(value, -INFINITY) : value;
    if (dtype == DataType::FLOAT32) {
        return value;
    }
    const bfloat16 cut = bfloat16::truncate(value);
    return cut > value ? bfloat16::from_bits(cut.to_uint16() + 1) : cut;
}

/// Writes `make(bits, lane)` everywhere, where `lane` is the value there of `given`, if there is one.
template <class Make>
void draw_into(const Pages& out, const Pages* given, uint64_t stream, Make make) {
    produce_padded(out, false, 0, [&](const Block& block, Lane* lanes, size_t stride) {
        if (given != nullptr) {
            given->read(block, lanes, stride);
        }
        for (size_t row = 0; row < block.rows; ++row) {
            const uint64_t first = (block.matrix * out.height() + block.row + row) * out.width() + block.col;
            for (size_t col = 0; col < block.cols; ++col) {
                Lane& lane = lanes[row * stride + col];
                lane = make(scrambled(stream + (first + col) * kGoldenStep), given == nullptr ? 0 : lane);
            }
        }
    });
}

bool is_drawn_directly(DataType dtype) { return dtype == DataType::BFLOAT16 || dtype == DataType::FLOAT32; }

void require_drawable(const Tensor& tensor) {
    CARD_REQUIRES(tensor.layout() == Layout::TILE, "Input tensor must be tilized, but this {} is row-major",
                  tensor.logical_shape());
    CARD_REQUIRES(is_drawn_directly(tensor.dtype()), "the tensor must be Float32 or Bfloat16, but is {}",
                  tensor.dtype());
}

/// Seeds and bounds are not in its key.
CardProgram& drawing_program(Planner& card, std::string name, const Tensor& drawn,
                             const OptionalComputeConfig& compute) {
    const uint64_t tiles = drawn.tensor_spec().page_grid().pages();
    const CoreRangeSet cores = card.cores_for(tiles);
    return card.program(std::move(name), cores)
        .does({.vector_tiles = div_up<uint64_t>(tiles, cores.num_cores())})
        .keyed_by(drawn.tensor_spec(), compute);
}

/// Overwrites a tensor, which for `rand` and `randn` is new.
struct Drawing {
    enum class Kind : uint8_t { Rand, Randn, Uniform };

    static constexpr OpInfo kOp{.name = "rand"};
    Kind kind;
    Tensor tensor;
    float low;
    float high;
    uint64_t stream;
    bool differs_by_chip;
    OptionalComputeConfig compute_kernel_config;
    TILEWORK_ARGUMENTS(kind, tensor, low, high, stream, differs_by_chip, compute_kernel_config)

    std::string_view name() const { return kind == Kind::Rand ? "rand" : kind == Kind::Randn ? "randn" : "uniform"; }

    Tensor results() const {
        CARD_REQUIRES(low < high && std::isfinite(low) && std::isfinite(high),
                      "[{}, {}) is not a finite range with values in it", low, high);
        if (kind != Kind::Rand) {
            require_floats(name(), tensor);
        }
        return overwritten(tensor);
    }

    /// A card draws tiles of float32 or bfloat16, and converts those.
    Tensor plan(Planner& card) const {
        const DataType dtype = tensor.dtype();
        CARD_REQUIRES(dtype != DataType::UINT8, "Output dtype {} is not supported", dtype);
        const bool casts = kind == Kind::Rand && !is_drawn_directly(dtype);
        const bool untilizes = kind != Kind::Uniform && tensor.layout() != Layout::TILE;
        const Tensor drawn =
            casts || untilizes
                ? card.allocate({tensor.logical_shape(),
                                 {casts ? DataType::FLOAT32 : dtype, Layout::TILE, tensor.memory_config()}})
                : tensor;
        require_drawable(drawn);
        const std::array names{"RandDeviceOperation", "RandnDeviceOperation", "UniformDeviceOperation"};
        drawing_program(card, names.at(static_cast<size_t>(kind)), drawn, compute_kernel_config)
            .tiles(2, drawn.dtype());
        if (untilizes) {
            ttnn::to_layout(casts ? ttnn::typecast(drawn, dtype) : drawn, Layout::ROW_MAJOR);
        } else if (casts) {
            ttnn::typecast(drawn, dtype, std::nullopt, tensor);
        }
        return tensor;
    }

    void run(const Run& run) const {
        const uint64_t start = differs_by_chip ? scrambled(stream + run.chip()) : stream;
        if (kind == Kind::Randn) {
            // The Box-Muller transform, of the two halves of the bits.
            draw_into(run.result(), nullptr, start, [](uint64_t bits, Lane /*lane*/) {
                return static_cast<Lane>(std::sqrt(-2 * std::log(1 - unit_of(bits))) *
                                         std::cos(2 * std::numbers::pi * unit_of(bits << 32)));
            });
            return;
        }
        const DataType dtype = tensor.dtype();
        const bool floats = is_floating_point(dtype);
        const float least = floats ? -rounded_down(-low, dtype) : std::ceil(low);
        draw_into(run.result(), nullptr, start, [&](uint64_t bits, Lane /*lane*/) {
            const double value = low + (double{high} - low) * unit_of(bits);
            return floats ? std::max(least, rounded_down(value, dtype))
                          : lane_of(kOp.name, std::max<double>(least, std::floor(value)), dtype);
        });
    }
};

struct Bernoulli {
    static constexpr OpInfo kOp{.name = "bernoulli"};
    Tensor input;
    uint64_t stream;
    OptionalTensor output;
    DataType dtype;
    OptionalMemoryConfig memory_config;
    OptionalComputeConfig compute_kernel_config;
    TILEWORK_ARGUMENTS(input, stream, output, dtype, memory_config, compute_kernel_config)

    Tensor results() const {
        require_floats(kOp.name, input);
        return make_output(kOp.name, input, {input.logical_shape(), dtype, input.layout()}, memory_config, output);
    }

    Tensor plan(Planner& card) const {
        require_drawable(input);
        if (output) {
            require_drawable(*output);
        }
        Tensor result = results();
        drawing_program(card, "BernoulliDeviceOperation", input, compute_kernel_config)
            .tiles(2, input.dtype())
            .tiles(2, DataType::FLOAT32)
            .tiles(1, dtype)
            .keyed_by(input, result, compute_kernel_config);
        return result;
    }

    void run(const Run& run) const {
        const Lane one = lane_of(kOp.name, 1, dtype);
        draw_into(run.result(), &run[input], stream,
                  [one](uint64_t bits, Lane chance) { return unit_of(bits) < chance ? one : 0; });
    }
};

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor rand(const Shape& shape, MeshDevice& device, DataType dtype, Layout layout, const MemoryConfig& memory_config,
            float low, float high, uint32_t seed) {
    // Of the draws, only this one has a program for each chip, and so an unseeded one has a seed for each.
    return launch(Drawing{Drawing::Kind::Rand, new_tensor("rand", shape, dtype, layout, &device, memory_config), low,
                          high, stream_unless_zero(seed), seed == 0, std::nullopt});
}

Tensor uniform(const Tensor& tensor, float low, float high, uint32_t seed,
               const OptionalComputeConfig& compute_kernel_config) {
    return launch(
        Drawing{Drawing::Kind::Uniform, tensor, low, high, stream_unless_zero(seed), false, compute_kernel_config});
}

Tensor randn(const Shape& shape, MeshDevice& device, DataType dtype, Layout layout, const MemoryConfig& memory_config,
             const OptionalComputeConfig& compute_kernel_config, std::optional<uint32_t> seed) {
    return launch(Drawing{Drawing::Kind::Randn, new_tensor("randn", shape, dtype, layout, &device, memory_config), 0, 1,
                          stream_of(seed), false, compute_kernel_config});
}

Tensor bernoulli(const Tensor& probabilities, uint32_t seed, const OptionalTensor& output_tensor,
                 const OptionalDataType& dtype, const OptionalMemoryConfig& memory_config,
                 const OptionalComputeConfig& compute_kernel_config) {
    return launch(Bernoulli{probabilities, stream_unless_zero(seed), output_tensor,
                            output_tensor ? output_tensor->dtype() : dtype.value_or(DataType::FLOAT32), memory_config,
                            compute_kernel_config});
}

}  // namespace ttnn_builtin::ops
