#include "tilework/triton/run/tensors.hpp"

#include <algorithm>
#include <deque>

#include "tilework/memory/blocks.hpp"
#include "tilework/op/op.hpp"
#include "tilework/tensor/access.hpp"
#include "tilework/triton/run/launch_memory.hpp"
#include "tilework/triton/run/staging.hpp"

namespace tilework::triton {
namespace {

// Smaller tensors take less time to copy than a kernel does to analyse.
constexpr uint64_t kLeastAnalysedValues = 1 << 18;

/// Copies the blocks that the reach meets. They are the same blocks in both directions.
void copy_values(const Pages& from, const Pages& to, const Stage& stage, const Reach& reach) {
    const Pages target = to.copying_from(from);
    const uint64_t value_bytes = stage.bytes / from.shape().volume();
    const auto bytes_before = [&](uint64_t matrix, uint64_t row, uint64_t col) {
        return static_cast<int64_t>(((matrix * from.height() + row) * from.width() + col) * value_bytes);
    };
    const BlockGrid blocks = BlockGrid::of_about(kBlockLanes, from.shape(), from.tiled() || to.tiled());
    blocks.for_each(1, [&](const tilework::Block& block, Lane* lanes) {
        if (bytes_before(block.matrix, block.row, block.col) < reach.end &&
            bytes_before(block.matrix, block.row + block.rows - 1, block.col + block.cols) > reach.begin) {
            from.read(block, lanes, blocks.stride());
            target.write(block, lanes, blocks.stride());
        }
    });
}

/// A launch on tensors. It knows no addresses, so a trace can keep it.
struct StagedLaunch {
    void operator()(std::span<const Pages> tensors) const {
        std::deque<LaunchMemory> areas;
        for (const uint64_t bytes : staging.area_bytes) {
            areas.emplace_back(bytes);
        }
        const auto start_of = [&](const Stage& stage) { return areas[stage.area].data() + stage.offset; };
        // Outputs too, since a kernel may store to only part of one.
        for (size_t i = 0; i < tensors.size(); ++i) {
            if (const Stage& stage = staging.stages[i]; stage.bytes != 0) {
                copy_values(tensors[i], Pages(stage.layout, start_of(stage)), stage, reaches[i]);
            }
        }
        std::vector<Argument> placed = arguments;
        for (const auto& [argument, tensor] : tensor_of_argument) {
            const Stage& stage = staging.stages[tensor];
            const auto begin = reinterpret_cast<uintptr_t>(start_of(stage));
            placed[argument] = Pointer{start_of(stage), Extent{begin, begin + stage.bytes}};
        }
        kernel.launch(grid, placed);
        for (const size_t i : written) {
            if (const Stage& stage = staging.stages[i]; stage.bytes != 0) {
                copy_values(Pages(stage.layout, start_of(stage)), tensors[i], stage, reaches[i]);
            }
        }
    }

    Kernel kernel;
    Grid grid;
    std::vector<Argument> arguments;
    std::vector<std::pair<size_t, size_t>> tensor_of_argument{};
    std::vector<size_t> written{};
    Staging staging{};
    std::vector<Reach> reaches{};  // one for each tensor
};

struct KernelOnTensors {
    static constexpr OpInfo kOp{.name = "triton", .runs_on_host = true, .is_users_kernel = true};
    Tensors tensors;
    std::shared_ptr<const StagedLaunch> staged;
    TILEWORK_ARGUMENTS(tensors, staged)

    std::string_view name() const { return staged->kernel.name(); }
    static Tensors results() { return {}; }
    Tensors updated() const {
        Tensors written;
        std::ranges::transform(staged->written, std::back_inserter(written), [&](size_t i) { return tensors[i]; });
        return written;
    }
    Tensors plan(Planner& card) const {
        card.program(std::string(name()), card.all_cores()).keyed_by(tensors);
        return {};
    }
    void run(const Run& run) const { (*staged)(pages_of(run, tensors)); }
};

/// With a tensor as a pointer to its type, and no address yet.
struct PlainArgument {
    Argument operator()(const Tensor& tensor) const { return Pointer{.element = staged_type(tensor.dtype())}; }
    Argument operator()(const auto& other) const { return other; }
};

}  // namespace

void launch(const Kernel& kernel, Grid grid, std::span<const TensorArgument> arguments) {
    std::vector<Argument> plain;
    plain.reserve(arguments.size());
    for (const TensorArgument& argument : arguments) {
        plain.push_back(std::visit(PlainArgument{}, argument));
    }
    if (std::ranges::none_of(arguments, [](const auto& given) { return std::holds_alternative<Tensor>(given); })) {
        kernel.launch(grid, plain);
        return;
    }

    // A trace should refuse these when it is captured, not when it is replayed.
    const std::span<const Parameter> parameters = kernel.parameters();
    bits_of_arguments(kernel.name(), parameters, plain);

    StagedLaunch staged{kernel, grid, std::move(plain)};
    std::vector<TensorUse> uses;
    for (size_t i = 0; i < arguments.size(); ++i) {
        TT_FATAL(!std::holds_alternative<Pointer>(arguments[i]),
                 "{}: the argument {} is in the host's memory, but others are ttnn tensors: make it one too",
                 kernel.name(), parameters[i].name);
        const auto* tensor = std::get_if<Tensor>(&arguments[i]);
        if (tensor == nullptr) {
            continue;
        }
        require_allocated(kernel.name(), *tensor);
        require_together(kernel.name(), uses.empty() ? *tensor : uses.front().tensor, *tensor);
        auto use =
            std::ranges::find_if(uses, [&](const TensorUse& other) { return are_one_tensor(other.tensor, *tensor); });
        if (use == uses.end()) {
            use = uses.insert(use, {*tensor, parameters[i].name, false});
        }
        use->is_written |= parameters[i].is_written;
        staged.tensor_of_argument.emplace_back(i, use - uses.begin());
    }
    staged.staging = plan_staging(kernel.name(), uses);
    const bool is_large = std::ranges::any_of(
        uses, [](const TensorUse& use) { return use.tensor.logical_volume() >= kLeastAnalysedValues; });
    const std::vector<Reach> reaches =
        is_large ? kernel.reaches(grid, staged.arguments) : std::vector(arguments.size(), Reach{0, INT64_MAX});
    staged.reaches.resize(uses.size());
    for (const auto& [argument, tensor] : staged.tensor_of_argument) {
        staged.reaches[tensor].include(reaches[argument]);
    }

    std::vector<Tensor> tensors;
    for (const TensorUse& use : uses) {
        if (use.is_written) {
            staged.written.push_back(tensors.size());
        }
        tensors.push_back(use.tensor);
    }
    tilework::launch(KernelOnTensors{std::move(tensors), std::make_shared<StagedLaunch>(std::move(staged))});
}

}  // namespace tilework::triton
