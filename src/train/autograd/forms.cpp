#include "tilework/train/autograd/forms.hpp"

#include <bit>
#include <cstring>

#include "tilework/tensor/access.hpp"
#include "tilework/train/core/tt_tensor_utils.hpp"
#include "tilework/train/ops/support.hpp"

namespace tilework {
namespace {

/// Half a step of bfloat16, in steps of float32.
constexpr uint32_t kHalfStep = 1U << 15;

uint32_t lane_bits(Lane lane) { return std::bit_cast<uint32_t>(lane); }

/// At most twice `kHalfStep` if the one can round to the other.
uint32_t rounding_gap(Lane precise, Lane rounded) { return lane_bits(precise) - lane_bits(rounded) + kHalfStep; }

/// A quick test that nearly every block passes. One with an exact tie fails it.
bool surely_agree(const Lane* precise, const Lane* rounded, const Lane* settled, size_t count) {
    uint32_t gaps = 0;
    for (size_t i = 0; i < count; ++i) {
        gaps |= rounding_gap(precise[i], rounded[i]);
    }
    return gaps < 2 * kHalfStep && (settled == nullptr || std::memcmp(rounded, settled, count * sizeof(Lane)) == 0);
}

using MemoryId = std::pair<const void*, uint32_t>;

MemoryId memory_id_of(const Tensor& tensor) {
    const Storage& storage = tensor.storage();
    if (storage.buffer == nullptr) {
        return {storage.host_shards.front().view_bytes().data(), 0};
    }
    return {storage.buffer.get(), storage.chips.first};
}

struct SpreadFirstForm {
    static constexpr OpInfo kOp{.name = "autocast", .runs_on_host = true};
    Tensor first;
    Tensors others;
    TILEWORK_ARGUMENTS(first, others)

    Tensors results() const {
        std::ranges::for_each(others, overwritten);
        return others;
    }
    Tensors plan(Planner& card) const {
        return plan_pass(card, *this, "TypecastDeviceOperation", first, 1 + others.size());
    }
    void run(const Run& run) const {
        const Pages& in = run[first];
        const std::vector<Pages> out = pages_of(run, others);
        const auto grid = BlockGrid::of_about(kBlockLanes, in.shape(), in.tiled());
        grid.for_each(1, [&](const Block& block, Lane* lanes) {
            in.read(block, lanes, grid.stride());
            write_forms(out, grid, block, lanes);
        });
    }
};

struct SettleForms {
    static constexpr OpInfo kOp{.name = "autocast", .runs_on_host = true};
    Tensors forms;
    TILEWORK_ARGUMENTS(forms)

    Tensors results() const { return forms; }
    Tensors plan(Planner& card) const {
        return plan_pass(card, *this, "TypecastDeviceOperation", forms[0], forms.size());
    }
    void run(const Run& run) const {
        const std::vector<Pages> pages = pages_of(run, forms);
        const auto grid = BlockGrid::of_about(constants::TILE_HW, pages[0].shape(), pages[0].tiled());
        grid.for_each(kFormAreas, [&](const Block& block, Lane* scratch) {
            if (read_forms(pages, grid, block, scratch)) {
                write_forms(pages, grid, block, scratch);
            }
        });
    }
};

struct CopyForm {
    static constexpr OpInfo kOp{.name = "copy", .runs_on_host = true};
    Tensor form;
    TILEWORK_ARGUMENTS(form)

    Tensor results() const { return allocate_beside(form, form.tensor_spec()); }
    Tensor plan(Planner& card) const { return plan_pass(card, *this, "CloneOperation", form, 1); }
    void run(const Run& run) const {
        const Pages& in = run[form];
        produce(run.result().copying_from(in), in.tiled(),
                [&](const Block& block, Lane* lanes, size_t stride) { in.read(block, lanes, stride); });
    }
};

}  // namespace

bool read_forms(std::span<const Pages> forms, const BlockGrid& grid, const Block& block, Lane* scratch) {
    for (size_t i = 0; i < forms.size(); ++i) {
        forms[i].read(block, scratch + i * grid.lanes(), grid.stride());
    }
    if (forms.size() == 1) {
        return false;
    }
    const Lane* rounded = scratch + grid.lanes();
    const Lane* settled = forms.size() == kFormAreas ? rounded + grid.lanes() : nullptr;
    if (block.cols == grid.stride() && surely_agree(scratch, rounded, settled, block.rows * grid.stride())) {
        return false;
    }
    bool differ = false;
    for (size_t row = 0; row < block.rows; ++row) {
        for (size_t i = row * grid.stride(); i < row * grid.stride() + block.cols; ++i) {
            const bool is_apart = rounding_gap(scratch[i], rounded[i]) > 2 * kHalfStep;
            const bool is_edited = settled != nullptr ? lane_bits(rounded[i]) != lane_bits(settled[i]) : is_apart;
            scratch[i] = is_edited ? rounded[i] : scratch[i];
            differ = differ || is_apart || is_edited;
        }
    }
    return differ;
}

void write_forms(std::span<const Pages> forms, const BlockGrid& grid, const Block& block, const Lane* values) {
    for (const Pages& form : forms) {
        form.write(block, values, grid.stride());
    }
}

void spread_first(const Tensors& forms) {
    if (forms.size() > 1) {
        launch(SpreadFirstForm{forms.front(), {forms.begin() + 1, forms.end()}});
    }
}

void settle_forms(const Tensors& forms) { launch(SettleForms{forms}); }

Tensor copy_of(const Tensor& tensor) { return spread_as(tensor, launch(CopyForm{tensor})); }

void separate_memory(std::span<const autograd::TensorPtr> tensors) {
    std::map<MemoryId, const autograd::Tensor*> owners;
    for (const autograd::TensorPtr& tensor : tensors) {
        autograd::AutocastTensor& value = tensor->autocast();
        if (!value.unsettled().is_allocated()) {
            continue;
        }
        const auto is_anothers = [&](const Tensor& form) {
            return owners.emplace(memory_id_of(form), tensor.get()).first->second != tensor.get();
        };
        if (std::ranges::any_of(value.forms(), is_anothers)) {
            value = value.copy();
        }
    }
    for (const autograd::TensorPtr& tensor : tensors) {
        if (tensor->is_grad_initialized() && owners.contains(memory_id_of(tensor->get_grad()))) {
            tensor->get_grad() = copy_of(tensor->get_grad());
        }
    }
}

}  // namespace tilework
