#include "tilework/tensor/launch.hpp"

#include "tilework/device/mesh_state.hpp"
#include "tilework/tensor/aliasing.hpp"
#include "tilework/tensor/launch_in_place.hpp"
#include "tilework/tensor/math_scope.hpp"
#include "tilework/tensor/numerics_probe.hpp"

namespace tilework {
namespace {

std::byte* shard_memory(const Tensor& tensor, uint32_t shard) {
    const Storage& storage = tensor.storage();
    return storage.buffer ? storage.buffer->memory(storage.chips.first + shard)
                          : storage.host_shards[shard].view_bytes().data();
}

struct OpPlan : Plan {
    OpPlan(std::span<const Tensor> inputs, const Tensor& output) {
        for (const Tensor& input : inputs) {
            layouts.push_back(page_layout(input));
        }
        layouts.push_back(page_layout(output));
    }

    std::vector<PageLayout> layouts;  // the output's is last
};

template <class Plain>
void append_bytes(std::string& key, const Plain& value) {
    static_assert(std::has_unique_object_representations_v<Plain>);
    key.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

void append_spec(std::string& key, const TensorSpec& spec) {
    const MemoryConfig& memory = spec.memory_config();
    append_bytes(key, spec.logical_shape());
    append_bytes(key, spec.padded_shape());
    append_bytes(key, std::array{static_cast<char>(spec.data_type()), static_cast<char>(spec.layout()),
                                 static_cast<char>(memory.memory_layout()), static_cast<char>(memory.buffer_type())});
    if (const auto& shard = memory.shard_spec(); shard && memory.is_sharded()) {
        append_bytes(key, shard->shape);
        append_bytes(key, shard->orientation);
        append_bytes(key, shard->grid.size());
        for (const CoreRange& range : shard->grid.ranges()) {
            append_bytes(key, range);
        }
    }
}

std::shared_ptr<const Plan> find_plan(std::string_view op, std::span<const Tensor> inputs, const Tensor& output) {
    const auto make = [&]() -> std::shared_ptr<const Plan> { return std::make_shared<OpPlan>(inputs, output); };

    thread_local std::string key;
    key.assign(op).push_back('\0');
    for (const Tensor& input : inputs) {
        append_spec(key, input.tensor_spec());
    }
    append_spec(key, output.tensor_spec());
    return output.device()->state().find_or_make_plan(op, key, make);
}

/// Runs a body on each shard, given where every operand's shards start.
void run_body(const OpBody& body, const OpPlan& plan, const std::optional<CardMath>& card,
              FunctionRef<std::byte*(size_t operand)> memory) {
    const size_t inputs = plan.layouts.size() - 1;
    std::vector<Pages> pages;
    pages.reserve(inputs);
    for (size_t i = 0; i < inputs; ++i) {
        pages.emplace_back(plan.layouts[i], memory(i));
    }
    const Pages output(plan.layouts.back(), memory(inputs));
    // What has no inputs, upstream makes on the host.
    body(pages, card && inputs != 0 ? output.packed_by_card(*card) : output);
}

/// It knows only addresses, so a copy can outlive the tensors.
template <class Body>
class OpCommand : public Command {
public:
    OpCommand(std::string_view op, MeshState& state, ChipRange chips, ChipRange chips_read, std::vector<BufferUse> uses,
              std::shared_ptr<const OpPlan> plan, const Body& body, const CardMath& math)
        : Command(Kind::Op, op, chips, {}),
          state_(state),
          chips_read_(chips_read),
          uses_(std::move(uses)),
          plan_(std::move(plan)),
          body_(&body),
          math_(math) {
        own(op, uses_);
    }

    ChipRange chips_read() const override { return chips_read_; }

    void run(uint32_t chip) override {
        if constexpr (std::is_same_v<Body, CollectiveBody>) {
            (*body_)(chip, {state_, uses_.front()}, {state_, uses_.back()});
        } else {
            run_body(*body_, *plan_, card_math(math_),
                     [&](size_t i) { return state_.memory(chip, uses_[i].type).at(0, uses_[i].address); });
        }
    }

    std::unique_ptr<Command> keep() const override {
        auto kept = std::make_unique<OpCommand>(label(), state_, chips(), chips_read_, uses_, plan_, *body_, math_);
        for (BufferUse& use : kept->uses_) {
            use.buffer = nullptr;
            use.placement = &use.layout->placement;
        }
        kept->body_ = &kept->kept_body_.emplace(*body_);
        kept->own(kept->kept_label_.assign(label()), kept->uses_);
        return kept;
    }

private:
    MeshState& state_;
    ChipRange chips_read_;
    std::vector<BufferUse> uses_;
    std::shared_ptr<const OpPlan> plan_;
    const Body* body_;
    CardMath math_;
    std::optional<Body> kept_body_;
    std::string kept_label_;
};

/// The last `written` operands change.
template <class Body>
void enqueue_op(std::string_view op, std::span<const Tensor> inputs, const Tensor& output, const Body& body,
                size_t written = 1) {
    auto plan = std::static_pointer_cast<const OpPlan>(find_plan(op, inputs, output));
    std::vector<BufferUse> uses;
    uses.reserve(inputs.size() + 1);
    for (size_t i = 0; i <= inputs.size(); ++i) {
        uses.emplace_back(*(i < inputs.size() ? inputs[i] : output).buffer(), i + written > inputs.size(),
                          &plan->layouts[i]);
    }
    MeshState& state = output.device()->state();
    const ChipRange chips_read = (inputs.empty() ? output : inputs.front()).storage().chips;
    CardMath math = MathScope::current();
    math.is_wormhole = output.device()->arch() != tt::ARCH::BLACKHOLE;
    OpCommand command(op, state, output.storage().chips, chips_read, std::move(uses), std::move(plan), body, math);
    state.enqueue(command, false);
}

void run_on_host(std::span<const Tensor> inputs, const Tensor& output, const OpBody& body) {
    const OpPlan plan(inputs, output);
    for (uint32_t shard = 0; shard < output.shard_count(); ++shard) {
        run_body(body, plan, std::nullopt,
                 [&](size_t i) { return shard_memory(i < inputs.size() ? inputs[i] : output, shard); });
    }
}

class TransferCommand : public Command {
public:
    TransferCommand(std::string_view label, ChipRange chips, const BufferUse& use,
                    FunctionRef<void(uint32_t)> run_shard)
        : Command(use.written ? Kind::HostWrite : Kind::HostRead, label, chips, {&use, 1}), run_shard_(run_shard) {}

    void run(uint32_t chip) override { run_shard_(chip - chips().first); }

private:
    FunctionRef<void(uint32_t)> run_shard_;
};

}  // namespace

constinit thread_local CardMath MathScope::current_;

PageLayout page_layout(const Tensor& tensor) {
    const TensorSpec& spec = tensor.tensor_spec();
    return {spec.logical_shape(),
            spec.padded_shape(),
            datatype_to_dataformat_converter(spec.data_type()),
            spec.layout() == Layout::TILE,
            spec.page_width(),
            tensor.buffer() != nullptr ? tensor.buffer()->placement() : Placement(spec.page_grid())};
}

void require_together(std::string_view op, const Tensor& a, const Tensor& b) {
    TT_FATAL(a.storage_type() == b.storage_type(),
             "{}: the tensors must all be on a device or all on the host, but {} is on the {} and {} is not", op,
             a.logical_shape(), a.device() != nullptr ? "device" : "host", b.logical_shape());
    TT_FATAL(a.device() == b.device(),
             "{}: the tensors must be on the same device, but {} is on device {} and {} on device {}", op,
             a.logical_shape(), a.device()->id(), b.logical_shape(), b.device()->id());
    TT_FATAL(a.shard_count() == b.shard_count() && (a.device() == nullptr || a.storage().chips == b.storage().chips),
             "{}: the tensors {} and {} are on different chips of their mesh", op, a.logical_shape(),
             b.logical_shape());
}

void require_allocated(std::string_view op, const Tensor& tensor) {
    if (!tensor.is_allocated()) {
        MeshState& state = tensor.device()->state();
        state.require_open(op);
        state.notify([&](Listener& listener) { listener.freed_buffer_used(*tensor.buffer(), op); });
        TT_THROW(
            "{}: Tensor is not allocated: this {} of {}, or a view of it, was deallocated, so its Buffer is not "
            "allocated",
            op, tensor.logical_shape(), tensor.dtype());
    }
}

void launch(std::string_view op, std::span<const Tensor> inputs, const Tensor& output, const OpBody& body) {
    for (const Tensor& input : inputs) {
        require_allocated(op, input);
        require_together(op, input, output);
        TT_FATAL(aliasing_of(input, output) != Aliasing::Partial,
                 "{}: the output {} shares a part of its memory with the input {}; clone one of them", op,
                 output.logical_shape(), input.logical_shape());
    }
    require_allocated(op, output);
    if (output.physical_volume() == 0) {
        return;
    }
    if (output.device() != nullptr && is_probing_numerics() && !inputs.empty()) {
        const bool in_place = std::ranges::any_of(
            inputs, [&](const Tensor& input) { return input.buffer()->address() == output.buffer()->address(); });
        probe_op(op, {&output, in_place ? 1U : 0U}, output, [&] { enqueue_op(op, inputs, output, body); });
        return;
    }
    if (output.device() != nullptr) {
        enqueue_op(op, inputs, output, body);
    } else {
        run_on_host(inputs, output, body);
    }
}

void launch_in_place(std::string_view op, std::span<const Tensor> tensors, std::span<const Tensor> written,
                     std::function<void(std::span<const Pages> tensors)> body) {
    for (const Tensor& tensor : tensors) {
        require_allocated(op, tensor);
        require_together(op, tensor, tensors.front());
    }
    // What is written is an input, and then an output too.
    std::vector<Tensor> inputs(tensors.begin(), tensors.end());
    inputs.insert(inputs.end(), written.begin(), written.end() - (written.empty() ? 0 : 1));
    const Tensor& last = (written.empty() ? tensors : written).back();
    const OpBody whole = [body = std::move(body), count = tensors.size()](std::span<const Pages> pages, const Pages&) {
        body(pages.first(count));
    };
    if (last.device() != nullptr) {
        enqueue_op(op, inputs, last, whole, written.size());
    } else {
        run_on_host(inputs, last, whole);
    }
}

Pages MeshPages::operator[](uint32_t chip) const {
    return {*use_.layout, state_.memory(chip, use_.type).at(0, use_.address)};
}

void launch_across(std::string_view op, const Tensor& input, const Tensor& output, const CollectiveBody& body) {
    require_allocated(op, input);
    require_allocated(op, output);
    if (output.physical_volume() != 0) {
        enqueue_op(op, {&input, 1}, output, body);
    }
}

void access_pages(std::string_view op, const Tensor& tensor, Access access,
                  FunctionRef<void(const Pages&, uint32_t)> visit) {
    require_allocated(op, tensor);
    const PageLayout layout = page_layout(tensor);
    const auto on_shard = [&](uint32_t shard) { visit(Pages(layout, shard_memory(tensor, shard)), shard); };
    if (tensor.device() == nullptr) {
        for (uint32_t shard = 0; shard < tensor.shard_count(); ++shard) {
            on_shard(shard);
        }
        return;
    }
    const BufferUse use(*tensor.buffer(), access == Access::Write, &layout);
    TransferCommand command(op, tensor.storage().chips, use, on_shard);
    tensor.device()->state().enqueue(command);
}

}  // namespace tilework
