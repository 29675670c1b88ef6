#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "tilework/card/fabric.hpp"
#include "tilework/card/mesh_coord.hpp"
#include "tilework/device/device.hpp"
#include "tilework/device/mesh_device_view.hpp"

#pragma GCC visibility push(default)

namespace tilework {

class MeshState;

struct DeviceOptions {
    size_t l1_small_size = 0;
    size_t trace_region_size = 0;
    size_t num_command_queues = 1;
    bool dispatches_on_ethernet = false;
    tt::tt_fabric::FabricConfig fabric{};  // follows SetFabricConfig
    uint32_t packet_payload = kPacketPayload;

    bool operator==(const DeviceOptions&) const = default;
};

/// A command queue, or its number.
struct QueueName {
    QueueName(uint8_t number) : id(number) {}
    QueueName(const CommandQueue& queue);

    uint8_t id;
};

}  // namespace tilework

namespace tt::tt_metal::distributed {

class MeshTraceId {
public:
    MeshTraceId(uint32_t id = 0) : id_(id) {}
    operator uint32_t() const { return id_; }
    uint32_t operator*() const { return id_; }
    uint32_t get() const { return id_; }

private:
    uint32_t id_;
};

class MeshDeviceConfig {
public:
    /// With no shape, the whole board. The chips are those named, or else the board's from `offset` on.
    MeshDeviceConfig(const std::optional<MeshShape>& shape = std::nullopt,
                     const std::optional<MeshCoordinate>& offset = std::nullopt,
                     std::vector<int> physical_device_ids = {})
        : shape_(shape), offset_(offset), ids_(std::move(physical_device_ids)) {}
    const std::optional<MeshShape>& mesh_shape() const { return shape_; }
    const std::optional<MeshCoordinate>& offset() const { return offset_; }
    const std::vector<int>& physical_device_ids() const { return ids_; }

private:
    std::optional<MeshShape> shape_;
    std::optional<MeshCoordinate> offset_;
    std::vector<int> ids_;
};

/// One or more chips that allocate in step and run the same commands. Any thread may use it. It stays open until
/// `close`, or until nothing refers to it, its tensors included.
class MeshDevice : public IDevice, public std::enable_shared_from_this<MeshDevice> {
public:
    /// Programs open devices through `ttnn::open_mesh_device` and its kin, which follow the settings.
    MeshDevice(const tilework::ChipSpec& chip, const MeshShape& shape, const std::vector<int>& ids,
               const tilework::DeviceOptions& options);
    ~MeshDevice() override;

    // These follow the settings, and so are defined in runtime/.
    static std::shared_ptr<MeshDevice> create(const MeshDeviceConfig& config,
                                              size_t l1_small_size = DEFAULT_L1_SMALL_SIZE,
                                              size_t trace_region_size = DEFAULT_TRACE_REGION_SIZE,
                                              size_t num_command_queues = 1, const DispatchCoreConfig& dispatch = {});
    static std::shared_ptr<MeshDevice> create_unit_mesh(int device_id, size_t l1_small_size = DEFAULT_L1_SMALL_SIZE,
                                                        size_t trace_region_size = DEFAULT_TRACE_REGION_SIZE,
                                                        size_t num_command_queues = 1,
                                                        const DispatchCoreConfig& dispatch = {});
    static std::map<int, std::shared_ptr<MeshDevice>> create_unit_meshes(
        const std::vector<int>& device_ids, size_t l1_small_size = DEFAULT_L1_SMALL_SIZE,
        size_t trace_region_size = DEFAULT_TRACE_REGION_SIZE, size_t num_command_queues = 1,
        const DispatchCoreConfig& dispatch = {});

    /// A rectangle of the chips, as a mesh with memory and queues of its own. It closes with this one.
    std::shared_ptr<MeshDevice> create_submesh(const MeshShape& shape,
                                               const std::optional<MeshCoordinate>& offset = std::nullopt);
    /// All that tile this mesh, in row-major order.
    std::vector<std::shared_ptr<MeshDevice>> create_submeshes(const MeshShape& shape);

    /// Those that are open.
    std::vector<std::shared_ptr<MeshDevice>> get_submeshes() const;
    bool is_parent_mesh() const { return !is_submesh_; }
    /// The mesh that was opened, of which this may be a part. The fabric spans it.
    std::shared_ptr<MeshDevice> whole_mesh();
    /// The open submeshes of that, less this one, newest first. None for the whole mesh itself.
    std::vector<std::shared_ptr<MeshDevice>> other_submeshes();
    /// None unless the chip with that id is in this mesh.
    std::optional<uint32_t> place_of_chip(uint32_t id) const;

    /// Keeps the chips' row-major order.
    void reshape(const MeshShape& shape);
    const MeshShape& shape() const { return shape_; }
    size_t num_rows() const { return shape_.as_shape().from_end(2); }
    size_t num_cols() const { return shape_.as_shape().from_end(1); }
    size_t num_devices() const { return num_rows() * num_cols(); }
    std::vector<int> get_device_ids() const;

    /// Single chips, which live as long as the mesh.
    std::vector<IDevice*> get_devices() const;
    IDevice* get_device(const MeshCoordinate& coordinate) const;
    IDevice* get_device(size_t row, size_t col) const { return get_device(MeshCoordinate(row, col)); }
    IDevice* get_device(int device_id) const;
    tt_fabric::FabricNodeId get_fabric_node_id(const MeshCoordinate& coordinate) const {
        return {tt_fabric::MeshId(0), static_cast<uint32_t>(get_device(coordinate)->id())};
    }

    const MeshDeviceView& get_view() const { return view_; }
    // One host has all the chips.
    bool is_local(const MeshCoordinate& coordinate) const { return view_.is_local(coordinate); }
    static bool is_remote_only() { return false; }

    MeshCommandQueue& mesh_command_queue(std::optional<uint8_t> id = std::nullopt) const;

    MeshTraceId begin_mesh_trace(tilework::QueueName queue);
    void end_mesh_trace(tilework::QueueName queue, MeshTraceId id);
    void replay_mesh_trace(tilework::QueueName queue, MeshTraceId id, bool blocking);
    void release_mesh_trace(MeshTraceId id);

    int id_of_chip(uint32_t chip) const { return single_chips_[chip]->id(); }
    tilework::MeshState& state() const { return *state_; }

private:
    void become_part_of(MeshDevice& parent);

    MeshShape shape_;
    MeshDeviceView view_{*this};
    std::unique_ptr<tilework::MeshState> state_;
    std::vector<std::unique_ptr<IDevice>> single_chips_;
    bool is_submesh_ = false;
    std::weak_ptr<MeshDevice> whole_;
    std::mutex parts_mutex_;
    std::vector<std::weak_ptr<MeshDevice>> parts_;        // of a whole mesh: its submeshes, and theirs
    std::vector<std::shared_ptr<MeshDevice>> submeshes_;  // changed with the queue held
};

}  // namespace tt::tt_metal::distributed

namespace tilework {
using tt::tt_metal::distributed::MeshDevice;
}  // namespace tilework

#pragma GCC visibility pop
