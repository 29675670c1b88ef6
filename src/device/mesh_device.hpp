#pragma once

#include <memory>
#include <vector>

#include "tilework/device/board.hpp"
#include "tilework/format/shape.hpp"

namespace tilework {

class MeshState;

struct DeviceOptions {
    size_t l1_small_size = 0;
    size_t trace_region_size = 0;
    size_t num_command_queues = 1;

    bool operator==(const DeviceOptions&) const = default;
};

}  // namespace tilework

inline constexpr size_t DEFAULT_L1_SMALL_SIZE = 0;
inline constexpr size_t DEFAULT_TRACE_REGION_SIZE = 0;

namespace tt::tt_metal::TILEWORK_CURRENT {

/// What every chip of a device is like.
class IDevice {
public:
    virtual ~IDevice() = default;
    IDevice(const IDevice&) = delete;
    IDevice& operator=(const IDevice&) = delete;

    int id() const { return id_; }
    ARCH arch() const { return chip_.arch; }
    CoreCoord compute_with_storage_grid_size() const { return chip_.compute_grid; }
    CoreCoord dram_grid_size() const { return {chip_.dram_banks, 1}; }
    int num_dram_channels() const { return static_cast<int>(chip_.dram_banks); }
    uint32_t l1_size_per_core() const { return chip_.l1_bytes; }
    uint32_t dram_size_per_channel() const { return static_cast<uint32_t>(chip_.dram_bank_bytes); }
    const tilework::ChipSpec& chip_spec() const { return chip_; }

protected:
    IDevice(int id, const tilework::ChipSpec& chip) : id_(id), chip_(chip) {}

private:
    int id_;
    tilework::ChipSpec chip_;
};

namespace distributed {

class MeshShape {
public:
    explicit MeshShape(uint32_t length) : dims_{length} {}
    MeshShape(uint32_t rows, uint32_t cols) : dims_{rows, cols} {}

    size_t dims() const { return dims_.rank(); }
    size_t mesh_size() const { return dims_.volume(); }
    uint32_t operator[](int64_t index) const { return dims_[index]; }
    const uint32_t* begin() const { return dims_.begin(); }
    const uint32_t* end() const { return dims_.end(); }
    const Shape& as_shape() const { return dims_; }
    bool operator==(const MeshShape&) const = default;

private:
    Shape dims_;
};
TILEWORK_DESCRIBED(MeshShape)

/// One or more chips that allocate in step and run the same commands. Any thread may use it. It stays open until
/// `close`, or until nothing refers to it, its tensors included.
class MeshDevice : public IDevice, public std::enable_shared_from_this<MeshDevice> {
public:
    /// Programs open devices through `ttnn::open_mesh_device` and its kin, which follow the settings.
    MeshDevice(const tilework::ChipSpec& chip, const MeshShape& shape, int first_chip,
               const tilework::DeviceOptions& options);
    ~MeshDevice() override;

    const MeshShape& shape() const { return shape_; }
    size_t num_rows() const { return shape_.as_shape().from_end(2); }
    size_t num_cols() const { return shape_.as_shape().from_end(1); }
    size_t num_devices() const { return num_rows() * num_cols(); }
    std::vector<int> get_device_ids() const;

    /// False once closed, and in a forked child.
    bool is_initialized() const;
    /// Waits for a running command and gives the memory back. Closing twice is harmless.
    bool close();

    void enable_program_cache();
    void clear_program_cache();
    void disable_and_clear_program_cache();
    void set_program_cache_misses_allowed(bool allowed);
    size_t num_program_cache_entries() const;

    tilework::MeshState& state() const { return *state_; }

private:
    MeshShape shape_;
    std::unique_ptr<tilework::MeshState> state_;
};

}  // namespace distributed
}  // namespace tt::tt_metal::TILEWORK_CURRENT

TILEWORK_FORMATTED(tt::tt_metal::current::distributed::MeshShape);

namespace tilework {
using tt::tt_metal::current::distributed::MeshDevice;
using tt::tt_metal::current::distributed::MeshShape;
}  // namespace tilework
