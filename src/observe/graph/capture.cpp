#include "tilework/observe/graph/capture.hpp"

#include <chrono>
#include <nlohmann/json.hpp>
#include <thread>

#include "tilework/base/text.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/op/op.hpp"

namespace tilework {
namespace {

using Json = nlohmann::json;
using Clock = std::chrono::steady_clock;

Json params_of(const Buffer& buffer) {
    return {{"device_id", buffer.device()->id()},
            {"type", without_scope(describe(buffer.buffer_type()))},
            {"buffer_type", static_cast<int>(buffer.buffer_type())},
            {"address", buffer.address()},
            {"size", buffer.size()},
            {"page_size", buffer.page_size()},
            {"max_size_per_bank", buffer.aligned_size_per_bank()},
            {"layout", buffer.placement().shard_banks().empty() ? "INTERLEAVED" : "SHARDED"}};
}

Json params_of(const Work& work) {
    return {{"matrix_tiles", work.matrix_tiles},
            {"vector_tiles", work.vector_tiles},
            {"dram_bytes", work.bytes_in(Stream::Memory::Dram)},
            {"noc_bytes", work.bytes_in(Stream::Memory::L1)},
            {"fabric_bytes", work.fabric_bytes}};
}

}  // namespace

class GraphCapture::Nodes final : public Listener {
public:
    explicit Nodes(bool is_dry_run) : is_dry_run_(is_dry_run) { add("capture_start", nullptr); }

    bool skips_commands() const override { return is_dry_run_; }

    void buffer_allocated(const Buffer& buffer) override { note("buffer_allocate", params_of(buffer)); }
    void buffer_freed(const Buffer& buffer) override { note("buffer_deallocate", params_of(buffer)); }

    void op_started(const AnyOp& op) override {
        const std::scoped_lock lock(mutex_);
        if (open().size() > 1) {
            ++open().back().ops_inside;
            return;
        }
        std::vector<Tensor> inputs;
        op.for_each_tensor([&](const Tensor& tensor) { inputs.push_back(tensor); });
        start_call(fmt::format("ttnn::{}", op.name()), {}, inputs);
    }

    void op_finished(const std::vector<Tensor>& results) override {
        const std::scoped_lock lock(mutex_);
        if (open().back().ops_inside != 0) {
            --open().back().ops_inside;
        } else {
            end_call(results);
        }
    }

    void program_placed(const CardProgram& program, int device) override {
        const std::scoped_lock lock(mutex_);
        start_call(program.name, {}, {});
        nodes_[open().back().node]["params"].update(
            {{"core_range_set", program.cores.str()}, {"work", params_of(program.work)}});
        note("circular_buffer_deallocate_all", {{"device_id", device}});
        for (size_t i = 0; i < program.buffers.size(); ++i) {
            note("circular_buffer_allocate", {{"device_id", device},
                                              {"address", program.placed.addresses[i]},
                                              {"size", program.buffers[i].bytes},
                                              {"core_range_set", program.buffers[i].cores.str()},
                                              {"globally_allocated", "0"}});
        }
        end_call({});
    }

    void command_started(Command& command) override {
        if (command.kind() != Command::Kind::Op) {
            start_call(std::string(command.label()), {}, {});
        }
    }
    void command_finished(const Command& command, bool /*threw*/) override {
        if (command.kind() != Command::Kind::Op) {
            end_call({});
        }
    }

    void start_call(const std::string& name, const std::vector<std::string>& arguments,
                    const std::vector<Tensor>& inputs) {
        const std::scoped_lock lock(mutex_);
        std::vector<size_t> tensors;
        tensors.reserve(inputs.size());
        for (const Tensor& input : inputs) {
            tensors.push_back(node_of(input, false));
        }
        const size_t start = note("function_start", {{"name", name}, {"inputs", std::to_string(inputs.size())}});
        open().push_back({start});
        nodes_[start].update(
            {{"arguments", arguments}, {"input_tensors", tensors}, {"stacking_level", open().size() - 1}});
        for (const size_t tensor : tensors) {
            nodes_[tensor]["connections"].push_back(start);
        }
    }

    void end_call(const std::vector<Tensor>& results) {
        const std::scoped_lock lock(mutex_);
        if (open().size() == 1) {
            return;  // it began before the capture, or ends after it
        }
        const size_t end = note("function_end", {{"name", nodes_[open().back().node]["params"]["name"]}});
        nodes_[end]["duration_ns"] = std::chrono::nanoseconds(Clock::now() - open().back().began).count();
        open().pop_back();
        for (const Tensor& result : results) {
            const size_t tensor = node_of(result, true);
            nodes_[end]["connections"].push_back(tensor);
        }
    }

    std::string finish() {
        const std::scoped_lock lock(mutex_);
        open_.clear();
        const size_t end = add("capture_end", nullptr);
        nodes_[end]["duration_ns"] = std::chrono::nanoseconds(Clock::now() - began_).count();
        return nodes_.dump(-1, ' ', false, Json::error_handler_t::replace);
    }

private:
    struct OpenCall {
        size_t node = 0;
        Clock::time_point began = Clock::now();
        size_t ops_inside = 0;
    };

    /// This thread's calls, innermost last, under the capture itself.
    std::vector<OpenCall>& open() { return open_.try_emplace(std::this_thread::get_id(), 1).first->second; }

    size_t add(const char* type, Json params) {
        nodes_.push_back({{"counter", nodes_.size()},
                          {"node_type", type},
                          {"params", std::move(params)},
                          {"connections", Json::array()},
                          {"arguments", Json::array()},
                          {"input_tensors", Json::array()},
                          {"stacking_level", open().size() - 1}});
        return nodes_.size() - 1;
    }

    /// Adds a node to the innermost call.
    size_t note(const char* type, Json params) {
        const std::scoped_lock lock(mutex_);
        const size_t node = add(type, std::move(params));
        nodes_[open().back().node]["connections"].push_back(node);
        return node;
    }

    size_t node_of(const Tensor& tensor, bool is_new) {
        const Buffer* buffer = tensor.buffer();
        const std::string shape = describe(tensor.logical_shape());
        const std::string identity = buffer != nullptr
                                         ? fmt::format("{} {} {}", buffer->serial(), buffer->address(), shape)
                                         : fmt::format("{} {}", static_cast<const void*>(&tensor.storage()), shape);
        const auto [known, is_first] = tensors_.try_emplace(identity);
        if (is_new || is_first) {
            Json params{{"tensor_id", nodes_.size()},
                        {"shape", shape},
                        {"dtype", describe(tensor.dtype())},
                        {"layout", describe(tensor.layout())}};
            if (buffer != nullptr) {
                params.update({{"address", buffer->address()},
                               {"memory_config", describe(tensor.memory_config())},
                               {"size", buffer->size()}});
            }
            known->second = add("tensor", std::move(params));
        }
        return known->second;
    }

    bool is_dry_run_;
    std::recursive_mutex mutex_;
    Json nodes_ = Json::array();
    Clock::time_point began_ = Clock::now();
    std::map<std::thread::id, std::vector<OpenCall>> open_;
    std::map<std::string, size_t> tensors_;
};

GraphCapture::GraphCapture(std::vector<std::shared_ptr<MeshDevice>> meshes, bool is_dry_run)
    : meshes_(std::move(meshes)), nodes_(std::make_shared<Nodes>(is_dry_run)) {
    for (const auto& mesh : meshes_) {
        mesh->state().add_listener(nodes_);
    }
}

GraphCapture::~GraphCapture() { detach(); }

void GraphCapture::detach() {
    for (const auto& mesh : std::exchange(meshes_, {})) {
        if (mesh->is_initialized()) {
            mesh->state().remove_listener(*nodes_);
        }
    }
}

void GraphCapture::start_call(const std::string& name, const std::vector<std::string>& arguments,
                              const std::vector<Tensor>& inputs) {
    nodes_->start_call(name, arguments, inputs);
}

void GraphCapture::end_call(const std::vector<Tensor>& results) { nodes_->end_call(results); }

std::string GraphCapture::end() {
    detach();
    return nodes_->finish();
}

}  // namespace tilework
