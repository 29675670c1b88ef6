#pragma once

#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace ttml::core {

/// A mesh of its own, apart from the context's, that is open while this lives.
class MeshDevice {
public:
    MeshDevice(const ttnn::MeshShape& shape, const std::vector<int>& device_ids)
        : mesh_(ttnn::MeshDevice::create({shape, std::nullopt, device_ids})) {}
    MeshDevice(const MeshDevice&) = delete;
    MeshDevice& operator=(const MeshDevice&) = delete;
    ~MeshDevice() { mesh_->close(); }

    ttnn::MeshDevice& get_device() { return *mesh_; }
    std::shared_ptr<ttnn::MeshDevice> get_device_ptr() const { return mesh_; }

private:
    std::shared_ptr<ttnn::MeshDevice> mesh_;
};

}  // namespace ttml::core

#pragma GCC visibility pop
