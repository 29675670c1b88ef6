#include "tilework/base/math.hpp"
#include "tilework/ops/common.hpp"
#include "tilework/ops/core/conversion.hpp"
#include "tilework/ops/eltwise/composite.hpp"
#include "tilework/ops/movement/windows.hpp"
#include "tilework/tile/absorbing_product.hpp"

namespace tilework {
namespace {

/// On the matrix engine zero absorbs infinities and NaN, whatever the floats' dtypes.
const BinaryFormula kMatrixEngineProduct{
    "bcast", [](LaneKind kind) -> BinaryRoutine { return kind == LaneKind::Float ? absorbing_product : nullptr; }};

struct Bcast {
    static constexpr OpInfo kOp{.name = "bcast"};
    Tensor a;
    Tensor b;
    BcastOpMath math_op;
    BcastOpDim dim;
    OptionalMemoryConfig memory_config;
    OptionalTensor output_tensor;
    TILEWORK_ARGUMENTS(a, b, math_op, dim, memory_config, output_tensor)

    Tensor compose() const {
        const Shape& shape = a.logical_shape();
        Shape used = b.logical_shape();
        for (uint32_t n = 1; n <= used.rank(); ++n) {
            const bool repeated = (n == 1 && dim != BcastOpDim::H) || (n == 2 && dim != BcastOpDim::W);
            const uint32_t size = used.from_end(n);
            CARD_REQUIRES(repeated ? size <= TILE_SIZE : size == shape.from_end(n) || (n > 2 && size == 1),
                          "{} cannot be broadcast to {} along the given dimension", b.logical_shape(), shape);
            used[-static_cast<int64_t>(n)] = repeated ? 1 : size;
        }
        const Tensor first = used == b.logical_shape() ? b : ttnn::slice(b, std::vector<int64_t>(used.rank(), 0), used);
        const BinaryOptions options{.memory_config = memory_config, .output_tensor = output_tensor};
        if (math_op != BcastOpMath::MUL) {
            return binary_op(math_op == BcastOpMath::ADD ? BinaryOpType::ADD : BinaryOpType::SUB, a, first, options);
        }
        const bool is_wide = result_dtype(std::nullopt, output_tensor, a.dtype()) == DataType::FLOAT32 ||
                             a.dtype() == DataType::FLOAT32 || b.dtype() == DataType::FLOAT32;
        return binary_op(is_wide ? BinaryFunction(kMatrixEngineProduct) : BinaryOpType::MUL, a, first, options);
    }

    Tensor plan(Planner& card) const {
        require_floats(kOp.name, a);
        const Shape& shape = a.logical_shape();
        const MemoryConfig memory =
            output_tensor ? output_tensor->memory_config() : memory_config.value_or(a.memory_config());
        const TensorMemoryLayout kind = a.memory_config().memory_layout();
        const bool may_be_sharded =
            dim == BcastOpDim::H || (dim == BcastOpDim::HW && kind == TensorMemoryLayout::HEIGHT_SHARDED);
        CARD_REQUIRES(a.has_2d_shards() == memory.has_2d_shards() && (!a.has_2d_shards() || may_be_sharded),
                      "Bcast does not currently support input0 sharding, except along H, or by height along HW, with a "
                      "sharded result; the input is in {} and the result in {}",
                      a.memory_config(), memory);
        const uint64_t matrices = matrix_count(b.logical_shape());
        CARD_REQUIRES(matrices == 1 || matrices == matrix_count(shape) || (a.has_2d_shards() && dim == BcastOpDim::H),
                      "Broadcast with batch is currently only supported when bN*bC=1 or N & C match, but the operands "
                      "are {} and {}",
                      shape, b.logical_shape());
        const std::array tiled{ttnn::to_layout(a, Layout::TILE), ttnn::to_layout(b, Layout::TILE)};
        const auto& shards = tiled[0].shard_spec();
        Tensor result =
            output_tensor
                ? *output_tensor
                : card.allocate({shape, {a.dtype(), Layout::TILE, shards ? memory.with_shard_spec(shards) : memory}});
        const uint64_t tiles = result.physical_volume() / kTileSide / kTileSide;
        const CoreRangeSet cores = shards ? shards->grid : card.cores_for(tiles);
        card.program("BcastDeviceOperation", cores)
            .tiles(shards ? 0 : 4, a.dtype())
            .tiles(shards && dim == BcastOpDim::H ? std::min(shards->shape[1] / kTileSide, 8U) : 2, b.dtype())
            .does({.matrix_tiles = div_up<uint64_t>(tiles, cores.num_cores()), .fidelity = MathFidelity::HiFi4});
        return result;
    }
};

}  // namespace
}  // namespace tilework

namespace ttnn_builtin::ops {

Tensor bcast(const Tensor& a, const Tensor& b, BcastOpMath math_op, BcastOpDim dim,
             const OptionalMemoryConfig& memory_config, const OptionalTensor& output_tensor) {
    return tilework::launch(tilework::Bcast{a, b, math_op, dim, memory_config, output_tensor});
}

}  // namespace ttnn_builtin::ops
