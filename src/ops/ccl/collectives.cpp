// How the collectives run. Sums are made in fp32, in the order of the line.

#include "tilework/ops/ccl/collectives.hpp"

#include "tilework/memory/blocks.hpp"
#include "tilework/ops/ccl/lines.hpp"
#include "tilework/tensor/copy.hpp"
#include "tilework/tile/elementwise.hpp"

namespace tilework {
namespace {

Window window_at(uint32_t axis, int64_t start) {
    Window window;
    window.start[axis] = start;
    return window;
}

/// The window on the running chip's own slice.
Window slice_of_chip(const Run& run, const Lines& lines, int32_t dim) {
    const Shape& slice = run.result().shape();
    const uint32_t axis = split_axis(dim, slice);
    return window_at(axis, int64_t{slice[axis]} * lines.place_of(run.chip()));
}

void copy_window(const Pages& from, const Window& window, const Pages& to) {
    produce_copy(from, to, std::nullopt, [&](const Block& block, Lane* lanes, size_t stride) {
        read_window(from, window, to.shape(), block, lanes, stride);
    });
}

std::vector<Pages> pages_of_line(const Run& run, const Lines& lines, const Tensor& operand) {
    std::vector<Pages> line;
    line.reserve(lines.length());
    for (uint32_t place = 0; place < lines.length(); ++place) {
        line.push_back(run.operand_on(lines.peer(run.chip(), place), operand));
    }
    return line;
}

void sum_line(std::span<const Pages> line, const Window& window, const Pages& out) {
    const auto add = binary_routine(BinaryOpType::ADD, out.kind());
    const auto grid = BlockGrid::of_about(kBlockLanes, out.shape(), out.tiled() || line.front().tiled());
    grid.for_each(2, [&](const Block& block, Lane* sums) {
        Lane* terms = sums + grid.lanes();
        read_window(line.front(), window, out.shape(), block, sums, grid.stride());
        for (const Pages& part : line.subspan(1)) {
            read_window(part, window, out.shape(), block, terms, grid.stride());
            add(sums, terms, sums, block.rows * grid.stride());
        }
        out.write(block, sums, grid.stride());
    });
}

/// A card's rounding is not modelled here, so the result is written as under `fast` numerics.
Pages own_result(const Run& run, size_t place = 0) { return run.result_on(run.chip(), place); }

/// Where a line's chips all get the same, only the first works it out.
bool copies_from_first(const Run& run, const Lines& lines) {
    if (lines.place_of(run.chip()) != 0) {
        copy_window(run.result_on(lines.peer(run.chip(), 0)), {}, own_result(run));
    }
    return lines.place_of(run.chip()) != 0;
}

}  // namespace

void AllGather::run(const Run& run) const {
    const Lines lines(input, route.cluster_axis);
    if (copies_from_first(run, lines)) {
        return;
    }
    const std::vector<Pages> line = pages_of_line(run, lines, input);
    const uint32_t axis = split_axis(dim, input.logical_shape());
    const int64_t part = input.logical_shape()[axis];
    const Pages out = own_result(run);
    produce_copy(line.front(), out, std::nullopt, [&](const Block& block, Lane* lanes, size_t stride) {
        for (uint32_t place = 0; place < lines.length(); ++place) {
            read_window(line[place], window_at(axis, -part * place), out.shape(), block, lanes, stride);
        }
    });
}

void ReduceScatter::run(const Run& run) const {
    const Lines lines(input, route.cluster_axis);
    sum_line(pages_of_line(run, lines, input), slice_of_chip(run, lines, dim), own_result(run));
}

void AllReduce::run(const Run& run) const {
    if (const Lines lines(input, route.cluster_axis); !copies_from_first(run, lines)) {
        sum_line(pages_of_line(run, lines, input), {}, own_result(run));
    }
}

void FromPeers::run(const Run& run) const {
    const Lines lines(input, route.cluster_axis);
    const std::vector<Pages> line = pages_of_line(run, lines, input);
    if (which == Which::All) {
        for (size_t place = 0; place < line.size(); ++place) {
            copy_window(line[place], {}, own_result(run, place));
        }
        return;
    }
    const int64_t length = lines.length();
    const int64_t source = which == Which::Sender ? lines.place_of(static_cast<uint32_t>(number))
                                                  : (lines.place_of(run.chip()) + length - number % length) % length;
    copy_window(line[source], {}, own_result(run));
}

void MeshPartition::run(const Run& run) const {
    copy_window(run[input], slice_of_chip(run, Lines(input, cluster_axis), dim), own_result(run));
}

void PointToPoint::run(const Run& run) const {
    if (run.chip() == receiver) {
        copy_window(run.operand_on(sender, input), {}, own_result(run));
    }
}

}  // namespace tilework
