#include "tilework/ops/matmul/matmul.hpp"

#include "tilework/base/math.hpp"
#include "tilework/ops/card_defaults.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/matmul/gemm.hpp"
#include "tilework/ops/movement/reshape.hpp"

namespace tilework {
namespace {

struct MatmulCall {
    std::string_view op;
    const Tensor& a;
    const Tensor& b;
    const OptionalTensor& bias;
    bool transpose_a;
    bool transpose_b;
    const OptionalMemoryConfig& memory_config;
    const OptionalDataType& dtype;
    const OptionalMatmulConfig& program_config;
    const std::optional<UnaryWithParam>& activation;
    const OptionalComputeConfig& compute_config;
    const std::optional<CoreGrid>& core_grid;
    const OptionalTensor& output_tensor;
    float alpha = 1;
};

void check_operands(const MatmulCall& call) {
    for (const Tensor* operand : {&call.a, &call.b}) {
        require_on_device(call.op, *operand);
        TT_FATAL(operand->layout() == Layout::TILE, "{}: Inputs to matmul must be tilized, but this {} is {}", call.op,
                 operand->logical_shape(), operand->layout());
        require_floats(call.op, *operand);
        require_apart(call.op, *operand, call.output_tensor);
        TT_FATAL(!call.activation || !operand->is_sharded(),
                 "{}: Sharded matmul run with an activation: this should be placed in the program config's "
                 "fused_activation field",
                 call.op);
        TT_FATAL(!operand->logical_shape().empty(), "{}: an operand has {}, but needs a dimension", call.op,
                 operand->logical_shape());
    }
    if (call.bias) {
        require_on_device(call.op, *call.bias);
        require_floats(call.op, *call.bias);
        require_apart(call.op, *call.bias, call.output_tensor);
    }
    if (const auto& grid = call.core_grid) {
        TT_FATAL(!call.program_config, "{}: Cannot use both user core grid/coordinates and a program config", call.op);
        // A grid larger than the device's is cut down to it.
        TT_FATAL(grid->x >= 1 && grid->y >= 1, "{}: the core grid {}x{} is empty", call.op, grid->x, grid->y);
    }
}

/// The result's shape with both matrix dimensions, whatever the operands' ranks.
Shape product_shape(std::string_view op, const Shape& a, const Shape& b, Transposition transposed) {
    TT_FATAL(a.from_end(transposed.a ? 2 : 1) == b.from_end(transposed.b ? 1 : 2),
             "{}: The width of the first tensor must be equal to the height of the second tensor, but a is {}{} and b "
             "is {}{}",
             op, a, transposed.a ? " transposed" : "", b, transposed.b && b.rank() > 1 ? " transposed" : "");
    const bool b_is_shared = matrix_count(b) == 1;
    const bool a_is_shared = matrix_count(a) == 1 && a.rank() == b.rank();
    const bool batches_agree = a.rank() == b.rank() && (a.rank() < 2 || std::equal(a.begin(), a.end() - 2, b.begin()));
    TT_FATAL(b_is_shared || a_is_shared || batches_agree,
             "{}: bmm (non-bcast matmul) expects input tensors of shapes BCMK*BCKN=BCMN: the batch dimensions must be "
             "equal, or all 1 in one operand, but a is {} and b is {}",
             op, a, b);
    Shape shape = (b_is_shared ? a : b).to_rank(std::max({a.rank(), b.rank(), size_t{2}}));
    shape[-2] = a.from_end(transposed.a ? 1 : 2);
    shape[-1] = b.from_end(transposed.b ? 2 : 1);
    return shape;
}

/// Without the dimensions that vector operands were lent.
Shape squeezed_shape(const Shape& product, const Shape& a, const Shape& b) {
    Shape shape;
    for (auto n = static_cast<uint32_t>(product.rank()); n > 0; --n) {
        if (!(n == 2 && a.rank() == 1) && !(n == 1 && b.rank() == 1)) {
            shape.push_back(product.from_end(n));
        }
    }
    return shape;
}

ConfiguredResult configure(const MatmulCall& call, Transposition transposed, const Shape& product, DataType dtype) {
    const MemoryConfig memory =
        call.output_tensor ? call.output_tensor->memory_config() : call.memory_config.value_or(DRAM_MEMORY_CONFIG);
    TT_FATAL(call.memory_config.value_or(memory) == memory || call.memory_config == DRAM_MEMORY_CONFIG,
             "{}: Memory config mismatch between optional output tensor {} & output tensor {}", call.op, memory,
             call.memory_config.value_or(memory));
    if (!call.program_config || call.a.logical_volume() == 0 || call.b.logical_volume() == 0) {
        return {memory};
    }
    const ComputeKernelConfig compute =
        call.compute_config.value_or(ComputeKernelConfig{.fp32_dest_acc_en = dtype == DataType::FLOAT32});
    const size_t registers = (compute.dst_full_sync_en ? 16U : 8U) / (compute.fp32_dest_acc_en ? 2U : 1U);
    const auto tiles = [](size_t values) { return div_up(values, kTileSide); };
    return on_behalf_of(call.op, [&] {
        return apply_program_config(
            *call.program_config,
            {call.a, call.b, memory, call.bias.has_value(), transposed.a, tiles(product[-2]),
             tiles(call.a.logical_shape().from_end(transposed.a ? 2 : 1)), tiles(product[-1]), registers});
    });
}

/// Whether the bias is one row for all of the product's. Programs that have a config pad theirs to whole tiles, of
/// which a card reads the first row.
bool is_bias_row(const MatmulCall& call, const Tensor& bias, const Shape& product) {
    const Shape& shape = bias.logical_shape();
    if (shape.from_end(1) == product[-1] && shape.volume() == product[-1]) {
        return true;
    }
    return call.program_config && bias.layout() == Layout::TILE && matrix_count(shape) == 1 &&
           shape.from_end(2) != product[-2] && bias.padded_shape()[-2] == kTileSide &&
           shape.from_end(1) >= product[-1] && bias.padded_shape()[-1] == round_up(product[-1], kTileSide);
}

CardMath card_math_of(const MatmulCall& call, DataType dtype) {
    const auto both = [&](auto has) { return has(call.a.dtype()) && has(call.b.dtype()); };
    const bool are_blocks = both([](DataType one) { return one == DataType::BFLOAT8_B || one == DataType::BFLOAT4_B; });
    ComputeKernelConfig config{
        call.program_config || call.core_grid || are_blocks ? MathFidelity::LoFi : MathFidelity::HiFi2, false,
        dtype == DataType::FLOAT32, dtype != DataType::FLOAT32};
    if (both([](DataType one) { return one == DataType::FLOAT32; })) {
        config.math_fidelity =
            call.a.device()->arch() == tt::ARCH::WORMHOLE_B0 ? MathFidelity::HiFi3 : MathFidelity::HiFi4;
    }
    config = call.compute_config.value_or(config);
    CardMath math = math_of(config, kWideMath);
    if (config.packer_l1_acc) {
        const auto tiles_of = [](const auto& program) -> size_t {
            if constexpr (requires { program.in0_block_w; }) {
                return program.in0_block_w;
            }
            return 0;
        };
        // Without a program config, upstream's own choice is mostly two.
        math.l1_depth =
            kTileSide * static_cast<uint32_t>(call.program_config ? std::visit(tiles_of, *call.program_config) : 2);
    }
    return math;
}

void launch_product(const MatmulCall& call, Transposition transposed, const OptionalTensor& bias,
                    const Activations& activations, const Tensor& output) {
    std::vector<Tensor> inputs{call.a, call.b};
    if (bias) {
        inputs.push_back(*bias);
    }
    launch(call.op, inputs, output,
           [transposed, chain = UnaryChain(call.op, activations, DataType::FLOAT32)](std::span<const Pages> in,
                                                                                     const Pages& out) {
               multiply_matrices({in[0], in[1], in.size() > 2 ? &in[2] : nullptr, out, transposed, chain});
           });
}

Tensor multiplied(const MatmulCall& call) {
    const std::string_view op = call.op;
    check_operands(call);
    const Shape& a = call.a.logical_shape();
    const Shape& b = call.b.logical_shape();
    // A vector is stored as one row.
    const Transposition transposed{call.transpose_a && a.rank() > 1, call.transpose_b || b.rank() == 1};
    const Shape product = product_shape(op, a, b, transposed);
    Shape shape = squeezed_shape(product, a, b);
    const DataType dtype = result_dtype(call.dtype, call.output_tensor, call.a.dtype());
    require_float_result(op, dtype);
    const ConfiguredResult result = configure(call, transposed, product, dtype);
    const MemoryConfig& memory = result.memory;
    const MathScope math(card_math_of(call, dtype));
    Activations activations;
    for (const auto* activation : {&result.activation, &call.activation}) {
        if (activation->has_value()) {
            activations.push_back(**activation);
        }
    }

    const bool rows_stay = shape.from_end(1) == product.from_end(1) && shape.from_end(2) == product.from_end(2);
    if (rows_stay && call.alpha == 1 && (!call.bias || is_bias_row(call, *call.bias, product))) {
        shape = shape.to_rank(std::max(shape.rank(), call.bias ? call.bias->logical_shape().rank() : 0));
        Tensor output = make_output(op, call.a, {shape, dtype, result.layout}, memory, call.output_tensor);
        launch_product(call, transposed, call.bias, activations, output);
        return output;
    }
    // Nothing can be fused, so the product stays in fp32 until the last step rounds it.
    const Tensor exact = make_output(op, call.a, {product, DataType::FLOAT32, Layout::TILE}, DRAM_MEMORY_CONFIG);
    launch_product(call, transposed, std::nullopt, {}, exact);
    return on_behalf_of(op, [&] {
        if (call.alpha != 1) {
            ttnn::multiply_(exact, call.alpha);
        }
        return ttnn::add(ttnn::reshape(exact, shape), call.bias ? Operand(*call.bias) : Operand(0), dtype, memory,
                         call.output_tensor, activations);
    });
}

}  // namespace
}  // namespace tilework

namespace ttnn::TILEWORK_CURRENT::operations::matmul {

Tensor matmul(const Tensor& a, const Tensor& b, bool transpose_a, bool transpose_b,
              const OptionalMemoryConfig& memory_config, const OptionalDataType& dtype,
              const tilework::OptionalMatmulConfig& program_config, const std::optional<UnaryWithParam>& activation,
              const OptionalComputeConfig& compute_kernel_config, const std::optional<CoreGrid>& core_grid,
              const std::optional<Tile>& output_tile, const OptionalTensor& output_tensor) {
    tilework::require_full_tile(output_tile);
    return tilework::multiplied({"matmul", a, b, std::nullopt, transpose_a, transpose_b, memory_config, dtype,
                                 program_config, activation, compute_kernel_config, core_grid, output_tensor});
}

Tensor linear(const Tensor& a, const Tensor& b, const OptionalTensor& bias, bool transpose_a, bool transpose_b,
              const OptionalMemoryConfig& memory_config, const OptionalDataType& dtype,
              const tilework::OptionalMatmulConfig& program_config, const std::optional<UnaryWithParam>& activation,
              const OptionalComputeConfig& compute_kernel_config, const std::optional<CoreGrid>& core_grid,
              const std::optional<Tile>& output_tile, const OptionalTensor& output_tensor) {
    tilework::require_full_tile(output_tile);
    return tilework::multiplied({"linear", a, b, bias, transpose_a, transpose_b, memory_config, dtype, program_config,
                                 activation, compute_kernel_config, core_grid, output_tensor});
}

Tensor addmm(const Tensor& input, const Tensor& mat1, const Tensor& mat2, float alpha, float beta,
             const OptionalMemoryConfig& memory_config, const OptionalDataType& dtype,
             const tilework::OptionalMatmulConfig& program_config, const OptionalComputeConfig& compute_kernel_config,
             const std::optional<CoreGrid>& core_grid, const std::optional<Tile>& output_tile,
             const OptionalTensor& output_tensor) {
    tilework::require_full_tile(output_tile);
    TT_FATAL(alpha != 0, "addmm: alpha parameter cannot be 0");
    const auto check_dtype = [](const Tensor& tensor, std::string_view role) {
        TT_FATAL(is_floating_point(tensor.dtype()) && tensor.dtype() != DataType::BFLOAT4_B,
                 "addmm: only ttnn.bfloat16, ttnn.float32 and ttnn.bfloat8_b types are supported for {}, which is {}",
                 role, tensor.dtype());
    };
    OptionalTensor term;
    if (beta != 0) {
        const Shape& shape = input.logical_shape();
        TT_FATAL(shape.from_end(2) == mat1.logical_shape().from_end(2) &&
                     shape.from_end(1) == mat2.logical_shape().from_end(1),
                 "addmm: input_tensor must have shape matching one of result of mat1_tensor @ mat2_tensor, but they "
                 "are {}, {} and {}",
                 shape, mat1.logical_shape(), mat2.logical_shape());
        check_dtype(input, "input_tensor");
        term = tilework::on_behalf_of(
            "addmm", [&] { return ttnn::multiply(input, beta, DataType::FLOAT32, DRAM_MEMORY_CONFIG); });
    }
    check_dtype(mat1, "mat1_tensor");
    check_dtype(mat2, "mat2_tensor");
    return tilework::multiplied({"addmm", mat1, mat2, term, false, false, memory_config, dtype, program_config,
                                 std::nullopt, compute_kernel_config, core_grid, output_tensor, alpha});
}

}  // namespace ttnn::TILEWORK_CURRENT::operations::matmul
