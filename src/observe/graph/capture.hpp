#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tilework/tensor/tensor.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// The calls, tensors, buffers and circular buffers of some meshes, from now until `end`, as upstream's list of nodes.
class GraphCapture {
public:
    /// In a dry run, ops are planned, allocated and refused as ever, and no command runs.
    GraphCapture(std::vector<std::shared_ptr<MeshDevice>> meshes, bool is_dry_run);
    ~GraphCapture();
    GraphCapture(const GraphCapture&) = delete;
    GraphCapture& operator=(const GraphCapture&) = delete;

    /// A call that the meshes do not see as one, such as a script's. The ops between these two are parts of it.
    void start_call(const std::string& name, const std::vector<std::string>& arguments,
                    const std::vector<Tensor>& inputs);
    void end_call(const std::vector<Tensor>& results);

    /// As JSON.
    std::string end();

private:
    class Nodes;
    void detach();

    std::vector<std::shared_ptr<MeshDevice>> meshes_;
    std::shared_ptr<Nodes> nodes_;
};

}  // namespace tilework

#pragma GCC visibility pop
