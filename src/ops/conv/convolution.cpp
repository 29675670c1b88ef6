#include "tilework/ops/conv/convolution.hpp"

#include "tilework/base/math.hpp"
#include "tilework/base/workers.hpp"
#include "tilework/ops/conv/patch.hpp"
#include "tilework/ops/matmul/cuts.hpp"
#include "tilework/ops/matmul/panels.hpp"
#include "tilework/tile/depthwise.hpp"

namespace tilework {
namespace {

// As in a matrix product, a task owns a block of sums, of output pixels by channels. Its left operand is a patch of the
// input, a few channels at a time.
constexpr uint64_t kMostPixels = 264;
constexpr uint64_t kLeastPixels = 24;
constexpr uint64_t kMostChannels = 256;
constexpr uint32_t kPatchChannels = 128;
constexpr uint32_t kMostPanelLanes = 192;  // in depth
// A patch also holds what a stride passes over, so a long stride narrows it.
constexpr uint64_t kWidestPatch = 8192;
// With fewer outputs than this for an input channel, a panel would be mostly empty.
constexpr uint32_t kFewOutputs = 16;

/// A task's sums for some of its output channels.
struct AreaSums {
    OutputArea area;
    uint32_t channel;
    uint32_t channels;
    Lane* lanes;
    size_t stride;
};

class BlockedConvolution {
public:
    BlockedConvolution(const Convolution& convolution, const ConvolutionOperands& operands)
        : shape_(convolution),
          operands_(operands),
          panels_(operands.input, operands.weights, operands.out),
          taps_(convolution.taps()),
          columns_(convolution.axes[2].kernel),
          // Columns that lie farther apart than an area is wide have nothing to share.
          patch_columns_(convolution.axes[2].dilation > kMostPixels ? 1 : columns_),
          group_inputs_(convolution.in_channels / convolution.groups),
          group_outputs_(convolution.out_channels / convolution.groups) {}

    void run() const {
        const uint64_t channels = shape_.out_channels;
        const uint64_t pixels = operands_.out.shape().volume() / channels;
        // Few channels leave room for more pixels, and so for less overlap between tasks.
        const uint64_t room =
            std::clamp<uint64_t>(kMostChannels / std::max(channels, uint64_t{shape_.in_channels}), 1, 4);
        const Cuts cuts = cut_among_workers(1, pixels, channels,
                                            {div_up(pixels, kMostPixels * room), div_up(channels, kMostChannels)},
                                            pixels / kLeastPixels);
        const uint64_t task_channels = round_up(div_up(channels, cuts.across), kTileSide);
        const uint64_t across = div_up(channels, task_channels);

        const uint64_t width = shape_.out_size[2];
        const uint64_t lines = pixels / width;
        const uint64_t read_width = shape_.transposed ? width : width * shape_.axes[2].stride;
        const uint64_t pieces = std::min(width, std::max(div_up(cuts.down, lines), div_up(read_width, kWidestPatch)));
        const uint64_t bands = pieces > 1 ? lines : cuts.down;
        const auto area_of = [&](uint64_t band, uint64_t piece) {
            const uint64_t line = start_of_part(lines, bands, band);
            const uint64_t x = start_of_part(width, pieces, piece);
            return OutputArea{line, static_cast<uint32_t>(start_of_part(lines, bands, band + 1) - line),
                              static_cast<uint32_t>(x),
                              static_cast<uint32_t>(start_of_part(width, pieces, piece + 1) - x)};
        };
        const size_t cost = area_of(0, 0).pixels() * task_channels * div_up(taps_ * group_inputs_, 4U);
        run_ranges(bands * pieces * across, cost, [&](size_t begin, size_t end) {
            for (size_t task = begin; task < end; ++task) {
                const uint64_t channel = task % across * task_channels;
                compute(area_of(task / across / pieces, task / across % pieces), static_cast<uint32_t>(channel),
                        static_cast<uint32_t>(std::min(task_channels, channels - channel)));
            }
        });
    }

private:
    void compute(const OutputArea& area, uint32_t channel, uint32_t channels) const {
        // Room for a panel that starts at the last channel, in an odd number of cache lines.
        const size_t stride = round_up(channels, kTileSide) + (shape_.groups > 1 ? kTileSide : 0) + kLaneGroup;
        const Scratch sums(area.pixels() * stride);
        // What a panel spills into must not be a slow denormal.
        const size_t first_spilled = shape_.groups > 1 ? 0 : channels;
        fill_lanes(sums.data() + first_spilled, stride, area.pixels(), stride - first_spilled, 0);
        if (group_inputs_ == 1 && group_outputs_ < kFewOutputs) {
            sum_depthwise({area, channel, channels, sums.data(), stride});
        } else {
            // A group's last panel spills into the channels after it, which start afresh in their turn.
            for (uint32_t done = 0; done < channels;) {
                const uint32_t count = std::min(channels - done, group_outputs_ - (channel + done) % group_outputs_);
                sum_group({area, channel + done, count, sums.data() + done, stride});
                done += count;
            }
        }
        operands_.activation(sums.data(), area.pixels() * stride);
        write_pixels(operands_.out, {area.line * shape_.out_size[2] + area.x, area.pixels(), channel, channels},
                     sums.data(), stride);
    }

    void start_from_bias(const AreaSums& sums) const {
        if (operands_.bias == nullptr) {
            fill_lanes(sums.lanes, sums.stride, sums.area.pixels(), sums.channels, 0);
            return;
        }
        operands_.bias->read({0, 0, sums.channel, 1, sums.channels}, sums.lanes, sums.stride);
        copy_lanes(sums.lanes, 0, sums.lanes + sums.stride, sums.stride, sums.area.pixels() - 1, sums.channels);
    }

    /// For output channels that are all in one group.
    void sum_group(const AreaSums& sums) const {
        start_from_bias(sums);
        const uint32_t block = shape_.channel_block;
        // With one tap the order of the terms is the same however they are cut.
        const uint32_t step = std::min(block, kPatchChannels * (taps_ == 1 && panels_.is_paired() ? 2 : 1));
        const uint32_t first = sums.channel / group_outputs_ * group_inputs_;
        for (uint32_t column = 0; column < columns_; column += patch_columns_) {
            Patch patch(shape_, sums.area, column, patch_columns_, panels_.lanes_for(step));
            for (uint32_t input = 0; input < group_inputs_;) {
                const uint32_t inputs = std::min(step, block - input % block);
                patch.read(operands_.input, first + input, inputs, panels_.is_paired());
                add_patch(sums, patch, column, round_down(input, block) * taps_ + input % block, inputs);
                input += inputs;
            }
        }
    }

    /// The patch holds `inputs` channels, whose weights for the kernel's first tap start at the row `first_weight`.
    void add_patch(const AreaSums& sums, const Patch& patch, uint32_t first_column, uint64_t first_weight,
                   uint32_t inputs) const {
        const uint32_t lanes = panels_.lanes_for(inputs);
        const uint32_t most_columns = patch.has_adjacent_columns() ? kMostPanelLanes / lanes : 1;
        const Scratch panel(size_t{kMostPanelLanes} * kTileSide);
        for (uint64_t line = 0; line < taps_ / columns_; ++line) {
            for (uint32_t done = 0; done < patch_columns_; done += most_columns) {
                const uint32_t columns = std::min(most_columns, patch_columns_ - done);
                const uint64_t row = first_weight + (line * columns_ + first_column + done) * shape_.channel_block;
                for (uint32_t col = 0; col < sums.channels; col += kTileSide) {
                    read_weights({0, static_cast<uint32_t>(row), sums.channel + col, inputs,
                                  std::min(kTileSide, sums.channels - col)},
                                 columns, panel.data());
                    const bool is_last = col + kTileSide >= sums.channels;
                    const uint32_t rows = inputs == shape_.channel_block ? inputs * columns : inputs;
                    UpcomingPanels upcoming(
                        operands_.weights,
                        {0, static_cast<uint32_t>(row + (is_last ? columns * shape_.channel_block : 0)),
                         sums.channel + (is_last ? 0 : col + kTileSide), rows, kTileSide},
                        sums.area.pixels());
                    patch.for_each_run(line, first_column + done, [&](const Patch::Run& run) {
                        panels_.multiply({run.lanes, run.stride, sums.lanes + run.pixel * sums.stride + col,
                                          run.pixel_step * sums.stride, run.pixels, columns * lanes},
                                         panel.data(), std::min(kTileSide, sums.channels - col), upcoming);
                    });
                }
            }
        }
    }

    /// A panel of the block, which is one tap's, and of the same block at the taps after it.
    void read_weights(Block block, uint32_t taps, Lane* panel) const {
        if (block.rows == shape_.channel_block && (block.rows % 2 == 0 || !panels_.is_paired())) {
            block.rows *= std::exchange(taps, 1);
        }
        for (size_t tap = 0; tap < taps; ++tap, block.row += shape_.channel_block) {
            panels_.read_panel(block, false, panel + tap * panels_.lanes_for(block.rows) * kTileSide);
        }
    }

    /// Where each output channel reads one input channel, there is no matrix to multiply by.
    void sum_depthwise(const AreaSums& sums) const {
        start_from_bias(sums);
        const uint32_t first = sums.channel / group_outputs_;
        const uint32_t inputs = (sums.channel + sums.channels - 1) / group_outputs_ - first + 1;
        const size_t pitch = round_up(size_t{sums.channels}, kLaneGroup);
        const Scratch weights(taps_ * pitch);
        fill_lanes(weights.data(), pitch, taps_, pitch, 0);
        operands_.weights.read({0, 0, sums.channel, static_cast<uint32_t>(taps_), sums.channels}, weights.data(),
                               pitch);
        for (uint32_t start = 0; start < columns_; start += patch_columns_) {
            Patch patch(shape_, sums.area, start, patch_columns_, sums.channels);
            patch.read(operands_.input, first, inputs, false);
            patch.repeat_channels(group_outputs_, sums.channel % group_outputs_, sums.channels);
            // Only a transposed convolution's columns reach different pixels.
            const uint32_t columns = shape_.transposed ? 1 : patch_columns_;
            for (uint64_t line = 0; line < taps_ / columns_; ++line) {
                for (uint32_t column = start; column < start + patch_columns_; column += columns) {
                    patch.for_each_run(line, column, [&](const Patch::Run& run) {
                        multiply_depthwise({run.lanes, run.stride, size_t{sums.channels} * shape_.axes[2].dilation,
                                            weights.data() + (line * columns_ + column) * pitch, pitch,
                                            sums.lanes + run.pixel * sums.stride, run.pixel_step * sums.stride,
                                            run.pixels, columns, sums.channels});
                    });
                }
            }
        }
    }

    const Convolution& shape_;
    const ConvolutionOperands& operands_;
    PanelMultiplier panels_;
    uint64_t taps_;
    uint32_t columns_;  // of the kernel
    uint32_t patch_columns_;
    uint32_t group_inputs_;
    uint32_t group_outputs_;
};

}  // namespace

void convolve(const Convolution& convolution, const ConvolutionOperands& operands) {
    BlockedConvolution(convolution, operands).run();
}

}  // namespace tilework
