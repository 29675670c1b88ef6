#pragma once

#include <random>

#include "tilework/train/autograd/tensor.hpp"
#include "tilework/train/core/system_utils.hpp"
#include "tilework/train/distributed/parallelism.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal::distributed::multihost {
class DistributedContext;
}
namespace ttnn::distributed {
enum class SocketType : uint8_t;
}
namespace ttml::core::distributed {
class SocketManager;
}

namespace ttml {
namespace autograd {

enum class GradMode : uint8_t { ENABLED, DISABLED };

/// What a training process has one of: its mesh, its graph and its random numbers. For one thread at a time.
class AutoContext {
public:
    static AutoContext& get_instance();
    AutoContext(const AutoContext&) = delete;
    AutoContext& operator=(const AutoContext&) = delete;

    /// All of training's randomness is drawn from this, so restoring it repeats a run.
    std::mt19937& get_generator() { return generator_; }
    void set_generator(const std::mt19937& generator) { generator_ = generator; }
    /// Restarts the generator.
    void set_seed(uint32_t seed);
    uint32_t get_seed() const { return seed_; }

    void set_gradient_mode(GradMode mode) { gradient_mode_ = mode; }
    GradMode get_gradient_mode() const { return gradient_mode_; }

    /// Records nothing while gradients are disabled.
    std::optional<NodeId> add_backward_node(GradFunction&& grad_function, std::span<const NodeId> links);
    Graph& get_graph() { return graph_; }
    void reset_graph() { graph_.reset(); }

    void open_device(const ttnn::MeshShape& mesh_shape, const std::vector<int>& device_ids = {});
    void open_device() { open_device(mesh_shape_); }
    /// Resets the graph too.
    void close_device();
    /// These open a mesh of `get_mesh_shape()` if none is open.
    ttnn::MeshDevice& get_device() { return *get_device_ptr(); }
    std::shared_ptr<ttnn::MeshDevice> get_device_ptr();
    bool is_device_open() const { return device_ != nullptr; }
    ttnn::MeshShape get_mesh_shape() const { return mesh_shape_; }
    /// The shape for the next mesh that opens without being given one.
    void set_mesh_shape(const ttnn::MeshShape& mesh_shape);

    core::TTProfiler& get_profiler() { return profiler_; }
    void close_profiler() { profiler_.disable(); }

    /// It lasts until the mesh is closed.
    void initialize_parallelism_context(const DistributedConfig& config);
    bool is_parallelism_context_initialized() const { return parallelism_.has_value(); }
    const ParallelismContext& get_parallelism_context() const;

    using Ranks = std::shared_ptr<tt::tt_metal::distributed::multihost::DistributedContext>;
    /// Joins the processes that mpirun or srun started; otherwise there is one.
    void initialize_distributed_context(int argc, char** argv);
    Ranks get_distributed_context() const;
    void initialize_socket_manager(ttnn::distributed::SocketType socket_type);
    core::distributed::SocketManager& get_socket_manager();
    /// Those over which `synchronize_gradients` averages by default, or null.
    Ranks data_parallel_ranks() const { return sockets_ == nullptr ? ranks_ : nullptr; }

private:
    AutoContext() = default;

    uint32_t seed_ = std::mt19937::default_seed;
    std::mt19937 generator_{seed_};
    GradMode gradient_mode_ = GradMode::ENABLED;
    Graph graph_;
    core::TTProfiler profiler_;
    ttnn::MeshShape mesh_shape_{1, 1};
    std::shared_ptr<ttnn::MeshDevice> device_;
    std::optional<ParallelismContext> parallelism_;
    Ranks ranks_;
    std::shared_ptr<core::distributed::SocketManager> sockets_;
};

inline AutoContext& ctx() { return AutoContext::get_instance(); }

/// Disables gradients while it lives.
class WithoutGradients {
public:
    WithoutGradients() { ctx().set_gradient_mode(GradMode::DISABLED); }
    ~WithoutGradients() { ctx().set_gradient_mode(before_); }
    WithoutGradients(const WithoutGradients&) = delete;
    WithoutGradients& operator=(const WithoutGradients&) = delete;

private:
    GradMode before_ = ctx().get_gradient_mode();
};

}  // namespace autograd
}  // namespace ttml

#pragma GCC visibility pop
