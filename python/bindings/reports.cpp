// What `ttnn._ttnn.reports` tells of a device's memory.

#include "bindings.hpp"
#include "tilework/device/host_access.hpp"
#include "tilework/device/mesh_state.hpp"

namespace tilework::python {
namespace {

struct BufferInfo {
    int device_id;
    uint32_t address;
    uint64_t max_size_per_bank;
    BufferType buffer_type;
    TensorMemoryLayout buffer_layout;
};

struct BufferPageInfo {
    int device_id;
    uint32_t address;
    size_t core_x;
    size_t core_y;
    uint32_t bank_id;
    uint32_t page_index;
    uint64_t page_address;
    uint64_t page_size;
    BufferType buffer_type;
};

using Devices = std::variant<MeshDevice*, std::vector<MeshDevice*>>;

template <class Info>
std::vector<Info> report_on(const Devices& devices, void (*add)(const Buffer&, std::vector<Info>&)) {
    const auto* several = std::get_if<std::vector<MeshDevice*>>(&devices);
    std::vector<Info> all;
    for (MeshDevice* device : several != nullptr ? *several : std::vector{std::get<MeshDevice*>(devices)}) {
        require_device("reports", device).mesh().state().for_each_buffer([&](const Buffer& buffer) {
            add(buffer, all);
        });
    }
    std::ranges::stable_sort(all, {},
                             [](const Info& info) { return std::tie(info.device_id, info.buffer_type, info.address); });
    return all;
}

void add_buffer_info(const Buffer& buffer, std::vector<BufferInfo>& all) {
    all.push_back({buffer.device()->id(), buffer.address(), buffer.aligned_size_per_bank(), buffer.buffer_type(),
                   buffer.buffer_layout()});
}

void add_page_infos(const Buffer& buffer, std::vector<BufferPageInfo>& all) {
    const Placement& placement = buffer.placement();
    for (uint32_t page = 0; buffer.is_l1() && page < buffer.num_pages(); ++page) {
        const auto [bank, offset] = placement.slot(page / placement.grid().cols, page % placement.grid().cols);
        const auto [x, y] = buffer.allocator()->get_logical_core_from_bank_id(bank);
        all.push_back({buffer.device()->id(), buffer.address(), x, y, bank, page, buffer.address() + offset,
                       buffer.page_size(), buffer.buffer_type()});
    }
}

void bind_reports(nb::module_& module) {
#define TILEWORK_FIELD(Info, name) def_ro(#name, &Info::name)
    nb::class_<BufferInfo>(module, "_BufferInfo", "An allocated buffer.")
        .TILEWORK_FIELD(BufferInfo, device_id)
        .TILEWORK_FIELD(BufferInfo, address)
        .TILEWORK_FIELD(BufferInfo, max_size_per_bank)
        .TILEWORK_FIELD(BufferInfo, buffer_type)
        .TILEWORK_FIELD(BufferInfo, buffer_layout);
    nb::class_<BufferPageInfo>(module, "_BufferPageInfo", "A page of a buffer in L1.")
        .TILEWORK_FIELD(BufferPageInfo, device_id)
        .TILEWORK_FIELD(BufferPageInfo, address)
        .TILEWORK_FIELD(BufferPageInfo, core_x)
        .TILEWORK_FIELD(BufferPageInfo, core_y)
        .TILEWORK_FIELD(BufferPageInfo, bank_id)
        .TILEWORK_FIELD(BufferPageInfo, page_index)
        .TILEWORK_FIELD(BufferPageInfo, page_address)
        .TILEWORK_FIELD(BufferPageInfo, page_size)
        .TILEWORK_FIELD(BufferPageInfo, buffer_type);
#undef TILEWORK_FIELD
    module.def(
        "_get_buffers", [](const Devices& devices) { return report_on<BufferInfo>(devices, &add_buffer_info); },
        "device"_a);
    module.def(
        "_get_buffer_pages", [](const Devices& devices) { return report_on<BufferPageInfo>(devices, &add_page_infos); },
        "device"_a);
    module.def("_l1_facts", [](const MeshDevice& device) {
        return std::array<uint64_t, 3>{device.l1_size_per_core(), device.chip_spec().l1_unreserved_base,
                                       device.allocator()->get_bank_size(BufferType::L1)};
    });
}

const Family kReportsFamily(bind_reports);

}  // namespace
}  // namespace tilework::python
