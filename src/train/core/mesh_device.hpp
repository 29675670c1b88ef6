#pragma once

#include "tilework/ops/types.hpp"

namespace ttml::TILEWORK_CURRENT::core {

/// A mesh of its own, apart from the context's, that is open while this lives.
class MeshDevice {
public:
    MeshDevice(const ttnn::current::MeshShape& shape, const std::vector<int>& device_ids)
        : mesh_(ttnn::current::MeshDevice::create({shape, std::nullopt, device_ids})) {}
    MeshDevice(const MeshDevice&) = delete;
    MeshDevice& operator=(const MeshDevice&) = delete;
    ~MeshDevice() { mesh_->close(); }

    ttnn::current::MeshDevice& get_device() { return *mesh_; }
    std::shared_ptr<ttnn::current::MeshDevice> get_device_ptr() const { return mesh_; }

private:
    std::shared_ptr<ttnn::current::MeshDevice> mesh_;
};

}  // namespace ttml::TILEWORK_CURRENT::core
