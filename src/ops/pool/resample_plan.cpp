#include "tilework/ops/pool/resample_plan.hpp"

#include <cmath>

#include "tilework/base/math.hpp"
#include "tilework/ops/conv/halo.hpp"
#include "tilework/ops/core/conversion.hpp"

namespace tilework {
namespace {

constexpr uint32_t kTilesBlendedAtOnce = 8;

uint64_t pixels_in(const Shape& images) { return matrix_count(images) * images[2]; }

uint64_t pixel_bytes(const Planner& card, const Tensor& images) {
    return round_up(images.tensor_spec().compute_page_size_bytes(), card.chip().dram_alignment);
}

/// Four pixels at a time are gathered and weighed.
uint64_t blending_bytes(const Planner& card, const Tensor& input) {
    const uint64_t tiles = std::min(div_up(input.logical_shape()[3], kTileSide), kTilesBlendedAtOnce);
    return 2 * ((tiles + 1) * tile_bytes(input.dtype()) + pixel_bytes(card, input));
}

void require_whole_rows(const Tensor& tensor, std::string_view role) {
    CARD_REQUIRES(tensor.layout() == Layout::ROW_MAJOR, "{} tensor must be in ROW_MAJOR layout", role);
    CARD_REQUIRES(!tensor.has_2d_shards() || split_of(tensor).by_height(),
                  "{} tensor must have INTERLEAVED or HEIGHT_SHARDED memory layout, but is in {}", role,
                  tensor.memory_config());
}

void require_whole_tiles_of_channels(const Tensor& input) {
    CARD_REQUIRES(input.logical_shape()[3] % kTileSide == 0,
                  "input channels should be divisible by 32, but there are {}", input.logical_shape()[3]);
}

void require_no_tile_padding(const Tensor& input) {
    CARD_REQUIRES(input.layout() != Layout::TILE || input.padded_shape() == input.logical_shape(),
                  "Tiled input must be tile-aligned (no padding difference), but is {}; make it row-major",
                  input.logical_shape());
}

Tensor upsample_bilinearly(Planner& card, const Tensor& input, const Shape& result,
                           const OptionalMemoryConfig& memory) {
    const Shape& shape = input.logical_shape();
    CARD_REQUIRES(regrouping_dtype(input.dtype()) == DataType::BFLOAT16,
                  "Bilinear upsample requires BFLOAT16 input, but it is {}", input.dtype());
    Tensor shards = input;
    if (!input.has_2d_shards()) {
        const auto cores = static_cast<uint32_t>(std::clamp<uint64_t>(pixels_in(shape), 1, card.chip().cores()));
        const ImageSplit split{TensorMemoryLayout::HEIGHT_SHARDED, num_cores_to_corerangeset(cores, card.grid(), true)};
        shards = into_shards(
            card, input,
            split.spec(shape, split.shard(pixels_in(shape), shape[3], {1, 1}), input.dtype(), input.layout()));
    }
    const ImageSplit split = split_of(shards);
    CARD_REQUIRES(split.by_height(), "Bilinear upsample requires HEIGHT_SHARDED input tensor, but it is in {}",
                  input.memory_config());
    require_whole_tiles_of_channels(input);
    require_no_tile_padding(input);
    const HeightWidth shard = split.shard(pixels_in(result), shape[3], {1, 1});
    const Sweep sweep{shape[0], {shape[1], 2, 1, 1, 1, 1}, {shape[2], 2, 1, 1, 1, 1}};
    const Tensor halo = gather_halo(card, shards, sweep, div_up(sweep.output_pixels(), split.down()), false);
    const Tensor output = card.allocate(split.spec(result, shard, DataType::BFLOAT16, Layout::ROW_MAJOR));
    card.program("UpsampleOperation", split.cores)
        .buffer(16 * uint64_t{shape[3] + std::min(shape[3], kTilesBlendedAtOnce * kTileSide)})
        .tiles(4, DataType::BFLOAT16)
        .does({.matrix_tiles = uint64_t{shard[0]} * (shape[3] / kTileSide)});
    return ttnn::to_memory_config(output, memory.value_or(output.memory_config()));
}

}  // namespace

Tensor plan_upsample(Planner& card, const Tensor& input, const Shape& result, std::array<float, 2> scales,
                     bool is_bilinear, const OptionalMemoryConfig& memory, const OptionalComputeConfig& compute) {
    if (is_bilinear) {
        CARD_REQUIRES(!compute || !compute->fp32_dest_acc_en,
                      "fp32_dest_acc_en as true not supported for upsample bilinear");
        return upsample_bilinearly(card, input, result, memory);
    }
    const bool repeats = scales[0] == std::floor(scales[0]) && scales[1] == std::floor(scales[1]);
    const bool is_tiled = input.layout() == Layout::TILE;
    require_no_tile_padding(input);
    CARD_REQUIRES(!is_tiled || (repeats && !input.has_2d_shards()),
                  "Unsupported upsample configuration: tiles need whole scale factors and must be interleaved");
    const MemoryConfig asked = memory.value_or(input.memory_config());
    const DataType dtype = regrouping_dtype(input.dtype());
    CARD_REQUIRES(!input.has_2d_shards() || asked.has_2d_shards() || !repeats || split_of(input).by_width(),
                  "the result of a sharded input must be sharded, but {} was asked for", asked);
    if (asked.has_2d_shards()) {
        CARD_REQUIRES(input.has_2d_shards(), "Output memory config is sharded but input memory config is not sharded");
        const ImageSplit split = split_of(input);
        const auto [rows, cols] = shard_shape_of(input);
        const bool keeps_places = repeats && !split.by_width();
        const uint32_t more = keeps_places ? rows * static_cast<uint32_t>(scales[0] * scales[1])
                                           : split.shard(pixels_in(result), 1, {1, 1})[0];
        Tensor output = card.allocate(split.spec(result, {more, cols}, dtype, Layout::ROW_MAJOR));
        CardProgram& program = card.program("UpsampleOperation", split.cores)
                                   .does({.streams = {{.memory = Stream::Memory::OwnL1,
                                                       .bytes = uint64_t{more} * cols * output.element_size(),
                                                       .transfers = more,
                                                       .batch = Stream::kAllAtOnce,
                                                       .cores = 1}}});
        if (keeps_places) {
            add_index_table(card, program, 16, false);
        } else {
            program.buffer(4 * round_up(output.tensor_spec().compute_page_size_bytes(), kL1Alignment));
        }
        return output;
    }
    Tensor output = card.allocate({result, {dtype, Layout::ROW_MAJOR, asked}});
    const uint64_t units = pixels_in(repeats ? input.logical_shape() : result) / (is_tiled ? kTileSide : 1);
    const uint64_t depth = !repeats ? 4 : (units > card.chip().cores() ? 2 : 1);
    const uint64_t unit_bytes = is_tiled
                                    ? uint64_t{result[3] / kTileSide} * (tile_bytes(input.dtype()) + tile_bytes(dtype))
                                    : pixel_bytes(card, input);
    card.program("UpsampleOperation", card.cores_for(units))
        .buffer(depth * unit_bytes)
        .does({.streams = {Stream::reading(input),
                           Stream::writing(output, div_up(pixels_in(result), std::max<uint64_t>(units, 1)))}});
    return output;
}

Tensor plan_grid_sample(Planner& card, const Tensor& input, const Tensor& grid, const Shape& result, bool is_bilinear,
                        const OptionalMemoryConfig& memory) {
    require_whole_rows(input, "Input");
    require_whole_rows(grid, "Grid");
    require_whole_tiles_of_channels(input);
    const uint64_t points = pixels_in(grid.logical_shape());
    const MemoryConfig asked = memory.value_or(grid.memory_config());
    const ImageSplit split =
        grid.has_2d_shards() ? split_of(grid) : ImageSplit{TensorMemoryLayout::HEIGHT_SHARDED, card.cores_for(points)};
    Tensor output;
    if (!grid.has_2d_shards() && (asked.shard_spec() || (is_bilinear && !asked.has_2d_shards()))) {
        output = card.allocate({result, {input.dtype(), Layout::ROW_MAJOR, asked}});
    } else {
        const uint32_t rows = grid.has_2d_shards() ? shard_shape_of(grid)[0] : split.shard(points, 1, {1, 1})[0];
        const uint32_t each = result[2] / std::max(grid.logical_shape()[2], 1U);
        output = card.allocate(split.spec(result, {rows * each, result[3]}, input.dtype(), Layout::ROW_MAJOR));
    }
    const uint64_t corners = is_bilinear ? 4 : 1;
    const uint64_t samples = result.volume() / std::max(input.logical_shape()[-1], 1U);
    card.program("GridSampleOperation", split.cores)
        .buffer((is_bilinear ? blending_bytes(card, input) : 0) + pixel_bytes(card, grid))
        .does({.matrix_tiles = is_bilinear ? result.volume() / kTileSide / split.cores.num_cores() : 0,
               .streams = {
                   Stream::reading(input, corners).of(corners * samples * pixel_bytes(card, input), corners * samples),
                   Stream::writing(output)}});
    return output;
}

Tensor plan_rotate(Planner& card, const Tensor& input, bool is_bilinear, const OptionalMemoryConfig& memory) {
    const Shape& shape = input.logical_shape();
    CARD_REQUIRES(input.layout() == Layout::ROW_MAJOR, "Input tensor must be in ROW_MAJOR layout");
    if (is_bilinear) {
        require_whole_rows(input, "Input");
        require_whole_tiles_of_channels(input);
        CARD_REQUIRES(shape[3] <= kTilesBlendedAtOnce * kTileSide,
                      "Wide reduction is not supported for bilinear rotate. Reduce channel count from {} to <= {}",
                      shape[3], kTilesBlendedAtOnce * kTileSide);
    }
    Tensor output = make_output("rotate", input, {shape, input.dtype(), Layout::ROW_MAJOR}, memory);
    const CoreRangeSet cores = card.cores_for(pixels_in(shape));
    const uint64_t share = div_up(pixels_in(shape), cores.num_cores());
    card.program("RotateDeviceOperation", cores)
        .buffer(is_bilinear ? blending_bytes(card, input)
                            : 2 * std::min<uint64_t>(share, 10) * pixel_bytes(card, input))
        .buffer(pixel_bytes(card, input))
        .does({.matrix_tiles = is_bilinear ? share * (shape[3] / kTileSide) : 0})
        .keyed_by(input, output, is_bilinear);
    return output;
}

}  // namespace tilework
