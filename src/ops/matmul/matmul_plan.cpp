#include "tilework/ops/card_defaults.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/matmul/matmul_op.hpp"
#include "tilework/ops/matmul/tiled_product.hpp"
#include "tilework/ops/movement/permute.hpp"
#include "tilework/ops/movement/reshape.hpp"

// What a card does for a product: any transposes, one program, and then a bias or an activation that it cannot fuse.

namespace tilework {
namespace {

MemoryConfig asked_memory(const Matmul& op) {
    MemoryConfig asked = op.memory_config.value_or(DRAM_MEMORY_CONFIG);
    if (!op.optional_output_tensor) {
        return asked;
    }
    const MemoryConfig& supplied = op.optional_output_tensor->memory_config();
    CARD_REQUIRES(asked == supplied || asked == DRAM_MEMORY_CONFIG,
                  "Memory config mismatch between optional output tensor {} & output tensor {}", supplied, asked);
    return supplied;
}

template <class Config>
const Config* given_config(const Matmul& op) {
    return op.program_config ? std::get_if<Config>(&*op.program_config) : nullptr;
}

TiledProduct tiled_product_of(const Matmul& op) {
    return {{op.input_tensor_a, op.transposed().a},
            {op.input_tensor_b, op.transposed().b},
            op.bias ? std::optional(TiledOperand(*op.bias, false)) : std::nullopt,
            op.optional_output_tensor ? op.optional_output_tensor->memory_config()
                                      : op.memory_config.value_or(DRAM_MEMORY_CONFIG),
            op.output_dtype(),
            op.compute(),
            op.input_tensor_a.device()->chip_spec(),
            op.untilizes(),
            op.sub_device_cores,
            op.prefetched.has_value()};
}

uint64_t room_for_buffers(Planner& card) {
    const ChipSpec& chip = card.chip();
    return std::min<uint64_t>(card.free_l1(), chip.l1_bytes - card.options().l1_small_size - chip.l1_bank_base);
}

MatmulProgramConfig config_of(const Matmul& op, const TiledProduct& product, FunctionRef<uint64_t()> room) {
    return op.program_config ? *op.program_config : choose_config(product, op.core_grid, room());
}

/// A caller who gave no config is told which one its refusal is about.
void check_chosen(const MatmulProgramConfig& config, const TiledProduct& product, FunctionRef<void()> step) {
    static constexpr std::array kKinds{"tile-by-tile", "by-batches", "2D multicast", "1D multicast"};
    try {
        step();
    } catch (const CardRefusal& refusal) {
        CARD_REFUSES("{}. With no program_config, a card picks a {} one for {} in {} times {} into {}",
                     message_of(refusal), kKinds.at(config.index()), product.a.shape, product.a.strategy(),
                     product.b.shape, product.memory.memory_layout());
    }
}

/// The one program, for an op that has nothing left to do before or after it.
Tensor plan_program(Planner& card, const Matmul& op) {
    const TiledProduct product = tiled_product_of(op);
    const MatmulProgramConfig config = config_of(op, product, [&] { return room_for_buffers(card); });
    Tensor result;
    const auto check_and_allocate = [&] {
        check_config(config, product);
        const Layout layout = product.untilizes && product.memory.has_2d_shards() ? Layout::ROW_MAJOR : Layout::TILE;
        result = op.optional_output_tensor
                     ? *op.optional_output_tensor
                     : card.allocate({op.result_shape(),
                                      {product.dtype, {layout, op.result_tile()}, result_memory(config, product)}});
    };
    op.program_config ? check_and_allocate() : check_chosen(config, product, check_and_allocate);
    CardProgram& program = add_program(card, config, product);
    program.keyed_by(op.input_tensor_a, op.input_tensor_b, op.bias, op.transpose_a, op.transpose_b, product.memory,
                     product.dtype, product.compute, product.untilizes, op.core_grid, op.activation,
                     op.optional_output_tensor, op.sub_device_cores, config);
    if (op.program_config) {
        add_knobs(program, config, product);
    }
    return result;
}

void check_call(const Matmul& op) {
    const Tensor& a = op.input_tensor_a;
    const Tensor& b = op.input_tensor_b;
    for (const Tensor* operand : {&a, &b}) {
        CARD_REQUIRES(operand->layout() == Layout::TILE, "Inputs to matmul must be tilized, but this {} is {}",
                      operand->logical_shape(), operand->layout());
    }
    CARD_REQUIRES(!op.core_grid || !op.program_config,
                  "Cannot use both user core grid/coordinates and a program config");
    CARD_REQUIRES(!op.core_grid || !op.activation || matrix_count(b.logical_shape()) == 1,
                  "Cannot use activation with batched input b and a core_grid, but b is {}", b.logical_shape());
    CARD_REQUIRES(!op.core_grid || b.logical_shape().rank() > 1 || a.has_2d_shards() || b.logical_volume() == 1,
                  "The k dimension does not match between tensors: with a core_grid, b cannot be the vector {}",
                  b.logical_shape());
    CARD_REQUIRES(given_config<ReuseConfig>(op) == nullptr || matrix_count(a.logical_shape()) > 1 ||
                      a.logical_shape().rank() == std::max<size_t>(b.logical_shape().rank(), 2),
                  "Batched (non-bcast) matmul requires inputs of the same rank, but a is {} and b is {}",
                  a.logical_shape(), b.logical_shape());
}

/// Some programs cannot read an operand transposed, and none takes a vector for `b`.
void lay_out_operands(Planner& card, Matmul& op) {
    Tensor& a = op.input_tensor_a;
    Tensor& b = op.input_tensor_b;
    if (b.logical_shape().rank() == 1) {
        b = ttnn::reshape(b, Shape{b.logical_shape()[0], 1});
        op.transpose_b = false;
    }
    if (!op.transposed().a && !op.transposed().b) {
        return;
    }
    const MatmulProgramConfig config = config_of(op, tiled_product_of(op), [&] { return room_for_buffers(card); });
    if (std::holds_alternative<ReuseConfig>(config) || std::holds_alternative<Multicast2dConfig>(config) ||
        std::holds_alternative<Multicast1dConfig>(config)) {
        return;
    }
    // A card then works out the result's shape as if nothing had been transposed.
    const auto is_mistaken = [](const Tensor& operand, bool is_transposed) {
        return is_transposed && operand.logical_shape().from_end(1) != operand.logical_shape().from_end(2);
    };
    CARD_REQUIRES(!(op.bias || op.optional_output_tensor) ||
                      !(is_mistaken(a, op.transposed().a) || is_mistaken(b, op.transposed().b)),
                  "Broadcast error: Invalid dimension: this product's program cannot transpose, and then takes no bias "
                  "or output tensor. "
                  "Transpose the operand first, or give a core_grid; a is {} and b is {}",
                  a.logical_shape(), b.logical_shape());
    a = op.transposed().a ? ttnn::transpose(a, -1, -2, a.memory_config()) : a;
    b = op.transposed().b ? ttnn::transpose(b, -1, -2, b.memory_config()) : b;
    op.transpose_a = op.transpose_b = false;
}

}  // namespace

ComputeKernelConfig Matmul::compute() const {
    if (compute_kernel_config) {
        return *compute_kernel_config;
    }
    const DataType a = input_tensor_a.dtype();
    const DataType b = input_tensor_b.dtype();
    MathFidelity fidelity = program_config || core_grid || (is_block_float(a) && is_block_float(b))
                                ? MathFidelity::LoFi
                                : MathFidelity::HiFi2;
    if (a == DataType::FLOAT32 && b == DataType::FLOAT32) {
        fidelity = input_tensor_a.device()->arch() == ARCH::BLACKHOLE ? MathFidelity::HiFi4 : MathFidelity::HiFi3;
    }
    const bool is_full = output_dtype() == DataType::FLOAT32;
    return {fidelity, false, is_full, !is_full};
}

bool Matmul::adds_bias_afterwards() const {
    if (!bias) {
        return false;
    }
    const Shape& shape = bias->logical_shape();
    const Shape product = matrices_shape();
    if (const auto* reuse = given_config<ReuseConfig>(*this)) {
        const bool is_whole_block =
            !transpose_a && !transpose_b && shape.volume() == uint64_t{product[-2]} * product[-1] &&
            shape.from_end(1) == reuse->per_core_N * kTileSide && shape.from_end(2) == product[-2] &&
            product[-2] % kTileSide == 0 && product[-2] <= reuse->per_core_M * kTileSide;
        if (is_whole_block || shape.from_end(2) == 1) {
            return !is_whole_block;
        }
    }
    if (matrix_count(input_tensor_b.logical_shape()) > 1 || matrix_count(shape) > 1 ||
        shape.from_end(1) < product[-1] ||
        bias->padded_shape().from_end(2) != input_tensor_a.tensor_spec().tile().get_height() ||
        (input_tensor_b.logical_shape().rank() == 1 && shape.from_end(1) > 1)) {
        return true;
    }
    if (program_config || core_grid) {
        return given_config<TileByTileConfig>(*this) != nullptr;
    }
    const MemoryConfig memory = memory_config.value_or(DRAM_MEMORY_CONFIG);
    return !memory.is_dram() || (!input_tensor_a.has_2d_shards() &&
                                 !(is_in_dram_pages(input_tensor_a.memory_config()) &&
                                   is_in_dram_pages(input_tensor_b.memory_config()) && !memory.has_2d_shards()));
}

bool Matmul::untilizes() const {
    const auto* line = given_config<Multicast1dConfig>(*this);
    return line != nullptr && line->untilize_out && !is_linear;
}

CardMath Matmul::math() const {
    CardMath math = math_of(compute(), kWideMath);
    if (input_tensor_a.logical_volume() == 0 || input_tensor_b.logical_volume() == 0) {
        return math;
    }
    TiledProduct product = tiled_product_of(*this);
    if (adds_bias_afterwards()) {
        product.bias.reset();
    }
    // Results should not depend on what else is in L1.
    const auto room = [&] { return uint64_t{product.chip.l1_bytes - product.chip.l1_bank_base}; };
    try {
        math.l1_depth = static_cast<uint32_t>(kTileSide * packed_depth(config_of(*this, product, room), product));
    } catch (const CardRefusal&) {
        math.l1_depth = 0;  // the plan has said so, and the sanitizer goes on
    }
    return math;
}

Tensor Matmul::plan(Planner& card) const {
    CARD_REQUIRES(!activation || !(input_tensor_a.has_2d_shards() || input_tensor_b.has_2d_shards()),
                  "Sharded matmul run with an activation: this should be placed in the program config's "
                  "fused_activation field");
    const MemoryConfig memory = asked_memory(*this);
    if (input_tensor_a.logical_volume() == 0 || input_tensor_b.logical_volume() == 0) {
        return optional_output_tensor ? *optional_output_tensor
                                      : make_output(name(), input_tensor_a,
                                                    {result_shape(), output_dtype(), input_tensor_a.layout()}, memory);
    }
    check_call(*this);
    const bool adds_later = adds_bias_afterwards();
    const bool activates_later = activation && (!core_grid || adds_later);
    const bool has_vector = input_tensor_b.logical_shape().rank() == 1;
    CARD_REQUIRES(adds_later || result_shape().volume() == product_shape().volume(),
                  "Attempting to reshape between two shapes with different volumes: a fused bias cannot widen the "
                  "product {} to {}",
                  product_shape(), result_shape());

    Matmul bare = *this;
    lay_out_operands(card, bare);
    if (adds_later) {
        bare.bias.reset();
    }
    if (activates_later) {
        bare.activation.reset();
    }
    Tensor result = plan_program(card, bare);
    if (has_vector && !optional_output_tensor) {
        result = ttnn::reshape(result, adds_later ? product_shape() : result_shape());
    }
    if (bias && adds_later) {
        result = ttnn::add(result, *bias, std::nullopt, result.memory_config(), optional_output_tensor);
    }
    if (activation && activates_later) {
        result = ttnn::unary_chain(result, {*activation}, result.memory_config(), optional_output_tensor);
    }
    return result;
}

Tensor Addmm::plan(Planner& /*card*/) const {
    const auto check_dtype = [](const Tensor& tensor, std::string_view role) {
        CARD_REQUIRES(is_floating_point(tensor.dtype()) && tensor.dtype() != DataType::BFLOAT4_B,
                      "only ttnn.bfloat16, ttnn.float32 and ttnn.bfloat8_b types are supported for {}, which is {}",
                      role, tensor.dtype());
    };
    CARD_REQUIRES(alpha != 0, "alpha parameter cannot be 0");
    check_dtype(mat1_tensor, "mat1_tensor");
    check_dtype(mat2_tensor, "mat2_tensor");
    if (beta != 0) {
        // A card compares the first two dimensions, whatever the rank.
        const Shape& shape = input_tensor.logical_shape();
        const Shape& right = mat2_tensor.logical_shape();
        CARD_REQUIRES(shape.rank() >= 2 && right.rank() >= 2 && shape[0] == mat1_tensor.logical_shape()[0] &&
                          shape[1] == right[1],
                      "input_tensor must have shape matching one of result of mat1_tensor @ mat2_tensor, but they are "
                      "{}, {} and {}",
                      shape, mat1_tensor.logical_shape(), right);
        check_dtype(input_tensor, "input_tensor");
    }
    const Tensor result = launch(product());
    if (alpha != 1) {
        ttnn::multiply_(result, alpha);
    }
    if (beta != 0) {
        const Tensor term = beta == 1 ? input_tensor : ttnn::multiply(input_tensor, beta, result.dtype());
        ttnn::add_(result, term.dtype() == result.dtype() ? term : ttnn::typecast(term, result.dtype()));
    }
    return result;
}

}  // namespace tilework
