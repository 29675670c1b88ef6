#include "tilework/ops/matmul/matmul.hpp"

#include "tilework/ops/common.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/binary.hpp"
#include "tilework/ops/matmul/matmul_op.hpp"
#include "tilework/ops/movement/reshape.hpp"
#include "tilework/tensor/copy.hpp"

namespace tilework {
namespace {

Activations fused_activations(const OptionalMatmulConfig& config) {
    const auto of = [](const auto& held) -> Activations {
        if constexpr (requires { held.fused_activation; }) {
            if (held.fused_activation) {
                return {*held.fused_activation};
            }
        }
        return {};
    };
    return config ? std::visit(of, *config) : Activations();
}

Activations all_activations(const Matmul& op) {
    Activations all = fused_activations(op.program_config);
    if (op.activation) {
        all.push_back(*op.activation);
    }
    return all;
}

Shape with_term(const Shape& product, const Shape& term) {
    Shape shape = product.to_rank(std::max(product.rank(), term.rank()));
    for (uint32_t n = 1; n <= term.rank(); ++n) {
        uint32_t& size = shape[-static_cast<int>(n)];
        CARD_REQUIRES(size == term.from_end(n) || size == 1 || term.from_end(n) == 1,
                      "Broadcast error: Invalid dimension: {} cannot be added to the product {}", term, product);
        size = size == 1 ? term.from_end(n) : size;
    }
    return shape;
}

/// A supplied output may have more or fewer leading ones.
Shape shape_to_fill(const Shape& shape, const OptionalTensor& output) {
    const Shape& supplied = output ? output->logical_shape() : shape;
    const size_t rank = std::max(shape.rank(), supplied.rank());
    return supplied.to_rank(rank) == shape.to_rank(rank) ? supplied : shape;
}

}  // namespace

Transposition Matmul::transposed() const {
    return {transpose_a && input_tensor_a.logical_shape().rank() > 1,
            transpose_b || input_tensor_b.logical_shape().rank() == 1};
}

Shape Matmul::matrices_shape() const {
    const Shape& a = input_tensor_a.logical_shape();
    const Shape& b = input_tensor_b.logical_shape();
    Shape shape = (matrix_count(b) == 1 ? a : b).to_rank(std::max({a.rank(), b.rank(), size_t{2}}));
    shape[-2] = a.from_end(transposed().a ? 1 : 2);
    shape[-1] = b.from_end(transposed().b ? 2 : 1);
    return shape;
}

Shape Matmul::product_shape() const {
    const Shape matrices = matrices_shape();
    Shape shape;
    for (auto n = static_cast<uint32_t>(matrices.rank()); n > 0; --n) {
        if (n > 2 || (n == 2 ? input_tensor_a : input_tensor_b).logical_shape().rank() > 1) {
            shape.push_back(matrices.from_end(n));
        }
    }
    return shape;
}

Shape Matmul::result_shape() const {
    return bias ? with_term(product_shape(), bias->logical_shape()) : product_shape();
}

DataType Matmul::output_dtype() const { return result_dtype(dtype, optional_output_tensor, input_tensor_a.dtype()); }

Tile Matmul::result_tile() const {
    CARD_REQUIRES(!output_tile || !optional_output_tensor,
                  "Matmul cannot have both an output_tile and an optional_output_tensor");
    const Tile tile = tile_of_product(input_tensor_a, input_tensor_b, output_tile);
    TILEWORK_REQUIRES(tile == Tile() || !(transpose_a || transpose_b), "small tiles cannot be transposed here");
    return tile;
}

Tensor Matmul::results() const {
    const Shape& a = input_tensor_a.logical_shape();
    const Shape& b = input_tensor_b.logical_shape();
    CARD_REQUIRES(!a.empty() && !b.empty(), "Both arguments to matmul need to be at least 1D, but got shapes {} and {}",
                  a, b);
    for (const Tensor* operand : {&input_tensor_a, &input_tensor_b, bias ? &*bias : &input_tensor_a}) {
        require_floats(name(), *operand);
        require_apart(name(), *operand, optional_output_tensor);
    }
    const Transposition turned = transposed();
    CARD_REQUIRES(
        a.from_end(turned.a ? 2 : 1) == b.from_end(turned.b ? 1 : 2),
        "The width of the first tensor must be equal to the height of the second tensor, but a is {}{} and b is {}{}",
        a, turned.a ? " transposed" : "", b, turned.b && b.rank() > 1 ? " transposed" : "");
    CARD_REQUIRES(
        matrix_count(b) == 1 ||
            (a.rank() == b.rank() && (matrix_count(a) == 1 || std::equal(a.begin(), a.end() - 2, b.begin()))),
        "bmm (non-bcast matmul) expects input tensors of shapes BCMK*BCKN=BCMN: the batch dimensions must be equal, or "
        "all 1 in one operand, but a is {} and b is {}",
        a, b);
    if (core_grid) {
        CARD_REQUIRES(core_grid->x >= 1 && core_grid->y >= 1, "the core grid {}x{} is empty", core_grid->x,
                      core_grid->y);
    }
    require_float_result(name(), output_dtype());
    const UnaryChain checked(name(), all_activations(*this), DataType::FLOAT32);
    return make_output(name(), input_tensor_a,
                       {shape_to_fill(result_shape(), optional_output_tensor), output_dtype(), Layout::TILE,
                        std::nullopt, result_tile()},
                       memory_config.value_or(DRAM_MEMORY_CONFIG), optional_output_tensor);
}

void Matmul::run(const Run& run) const {
    if (prefetched) {
        prefetched->take(run, input_tensor_b);
    }
    if (run.is_checked() && untilizes() && run.result().tiled()) {
        run.diverges("with untilize_out a card writes rows into a result that is in tiles, which scrambles it",
                     "ask for a sharded result, or leave untilize_out off and call to_layout");
    }
    const auto multiply_into = [&](const Pages& out, const Pages* row, const Activations& activations) {
        const bool is_tiled = run[input_tensor_b].tiled();
        Tensor tiled;
        if (!is_tiled) {
            tiled = run.scratch(input_tensor_b.logical_shape(), regrouping_dtype(input_tensor_b.dtype()), Layout::TILE);
            convert_pages(run[input_tensor_b], run[tiled], 0);
        }
        multiply_matrices({run[input_tensor_a], run[is_tiled ? input_tensor_b : tiled], row, out, transposed(),
                           UnaryChain(name(), activations, DataType::FLOAT32, UnaryChain::Use::Fused, nullptr,
                                      sfpu_of(out.card(), compute_kernel_config))});
    };
    Activations before = fused_activations(program_config);
    Activations after = all_activations(*this);
    if (!before.empty() && adds_bias_afterwards()) {
        after.erase(after.begin());
    } else {
        before.clear();
    }
    const uint32_t width = input_tensor_b.logical_shape().from_end(transpose_b ? 2 : 1);
    const bool is_row = !bias || (bias->logical_volume() == width && bias->logical_shape().from_end(1) == width);
    if (is_row && before.empty() && input_tensor_b.logical_shape().rank() > 1) {
        multiply_into(run.result(), run[bias], after);
        return;
    }
    // Nothing can be fused, so the product stays in fp32 until the last step rounds it.
    const Tensor exact = run.scratch(matrices_shape(), DataType::FLOAT32, Layout::TILE);
    if (exact.logical_volume() != 0) {
        const CardMath* card = run.result().card();
        multiply_into(card != nullptr ? run[exact].packed_by_card(*card) : run[exact], nullptr, before);
    }
    const Tensor term = bias ? run.tensor(*bias) : Tensor();
    ttnn::add(ttnn::reshape(exact, product_shape()), bias ? Operand(term) : Operand(0), output_dtype(), std::nullopt,
              ttnn::reshape(run.result_tensor(), result_shape()), after);
}

Matmul Addmm::product() const {
    return {.input_tensor_a = mat1_tensor,
            .input_tensor_b = mat2_tensor,
            .memory_config = memory_config,
            .dtype = dtype,
            .program_config = program_config,
            .compute_kernel_config = compute_kernel_config,
            .core_grid = core_grid,
            .optional_output_tensor = optional_output_tensor,
            .is_linear = true};
}

Tensor Addmm::compose() const {
    const Matmul rounded = product();
    Matmul in_full = rounded;
    in_full.compute_kernel_config = rounded.compute();
    in_full.dtype = DataType::FLOAT32;
    in_full.memory_config.reset();
    in_full.optional_output_tensor.reset();
    require_float_result(kOp.name, rounded.output_dtype());
    const Tensor exact = launch(in_full);
    if (alpha != 1) {
        ttnn::multiply_(exact, alpha);
    }
    Tensor term;
    if (beta != 0) {
        const Shape& shape = exact.logical_shape();
        CARD_REQUIRES(
            with_term(shape, input_tensor.logical_shape()) == shape,
            "input_tensor must have shape matching one of result of mat1_tensor @ mat2_tensor, but they are {} "
            "and {}",
            input_tensor.logical_shape(), shape);
        require_floats(kOp.name, input_tensor);
        term = ttnn::multiply(input_tensor, beta, DataType::FLOAT32);
    }
    return ttnn::add(exact, beta != 0 ? Operand(term) : Operand(0), rounded.output_dtype(),
                     memory_config.value_or(DRAM_MEMORY_CONFIG), optional_output_tensor);
}

Tile tile_of_product(const Tensor& a, const Tensor& b, const std::optional<Tile>& asked) {
    const auto [height, depth] = a.tensor_spec().tile().get_tile_shape();
    const auto [other_depth, width] = b.tensor_spec().tile().get_tile_shape();
    CARD_REQUIRES(depth == kTileSide && other_depth == kTileSide,
                  "Input tile dims must have inner dim equal to 32 due to llk constraints, but are {}x{} and {}x{}",
                  height, depth, other_depth, width);
    const Tile tile = asked.value_or(Tile({height, width}));
    CARD_REQUIRES(
        tile.get_height() == height && tile.get_width() % width == 0,
        "the output tile, {}x{}, must be as high as the first input's, {}, and a multiple of the second's width, {}",
        tile.get_height(), tile.get_width(), height, width);
    return tile;
}

}  // namespace tilework

namespace ttnn_builtin::matmul_configs {

Tensor matmul(const Tensor& a, const Tensor& b, bool transpose_a, bool transpose_b,
              const OptionalMemoryConfig& memory_config, const OptionalDataType& dtype,
              const tilework::OptionalMatmulConfig& program_config, const std::optional<UnaryWithParam>& activation,
              const OptionalComputeConfig& compute_kernel_config, const std::optional<CoreGrid>& core_grid,
              const std::optional<Tile>& output_tile, const OptionalTensor& output_tensor) {
    return launch(tilework::Matmul{a, b, std::nullopt, transpose_a, transpose_b, memory_config, dtype, program_config,
                                   activation, compute_kernel_config, core_grid, output_tensor, std::nullopt, false,
                                   output_tile});
}

Tensor linear(const Tensor& a, const Tensor& b, const OptionalTensor& bias, bool transpose_a, bool transpose_b,
              const OptionalMemoryConfig& memory_config, const OptionalDataType& dtype,
              const tilework::OptionalMatmulConfig& program_config, const std::optional<UnaryWithParam>& activation,
              const OptionalComputeConfig& compute_kernel_config, const std::optional<CoreGrid>& core_grid,
              const std::optional<Tile>& output_tile, const OptionalTensor& output_tensor) {
    return launch(tilework::Matmul{a, b, bias, transpose_a, transpose_b, memory_config, dtype, program_config,
                                   activation, compute_kernel_config, core_grid, output_tensor, std::nullopt, true,
                                   output_tile});
}

Tensor addmm(const Tensor& input, const Tensor& mat1, const Tensor& mat2, float alpha, float beta,
             const OptionalMemoryConfig& memory_config, const OptionalDataType& dtype,
             const tilework::OptionalMatmulConfig& program_config, const OptionalComputeConfig& compute_kernel_config,
             const std::optional<CoreGrid>& core_grid, const std::optional<Tile>& output_tile,
             const OptionalTensor& output_tensor) {
    CARD_REQUIRES(!output_tile, "addmm: output_tile must not be provided");
    return launch(tilework::Addmm{input, mat1, mat2, alpha, beta, memory_config, dtype, program_config,
                                  compute_kernel_config, core_grid, output_tensor});
}

}  // namespace ttnn_builtin::matmul_configs
