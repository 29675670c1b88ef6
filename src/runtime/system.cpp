#include "tilework/runtime/system.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <mutex>
#include <numeric>
#include <set>
#include <sstream>

#include "tilework/base/math.hpp"
#include "tilework/base/process.hpp"
#include "tilework/base/settings.hpp"
#include "tilework/base/text.hpp"
#include "tilework/card/fabric.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/runtime/checking.hpp"
#include "tilework/runtime/estimating.hpp"
#include "tilework/runtime/open_meshes.hpp"
#include "tilework/runtime/profiling.hpp"
#include "tilework/tile/card_math.hpp"

namespace tilework {
namespace {

// Each chip reserves up to 600 GiB of the 128 TiB that a process can address.
constexpr size_t kMostChips = 128;

struct OpenMeshes {
    std::mutex mutex;
    std::vector<std::weak_ptr<MeshDevice>> meshes;
};

const Board& board_named(const std::string& name) {
    std::vector<std::string_view> names;
    for (const Board& board : known_boards()) {
        if (board.name == name) {
            return board;
        }
        names.push_back(board.name);
    }
    TT_THROW("TILEWORK_BOARD is '{}', but must be one of {}", name, join(names));
}

const Board& board_of_arch(std::string name) {
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    for (const Board& board : known_boards()) {
        if (describe(board.chip.arch) == (name == "wormhole" ? "wormhole_b0" : name)) {
            return board;
        }
    }
    TT_THROW("ARCH_NAME is '{}', but must be grayskull, wormhole_b0 or blackhole", name);
}

bool fits_in(const MeshShape& part, const MeshShape& whole, const MeshCoordinate& at = {0, 0}) {
    return uint64_t{at.row()} + part.as_shape().from_end(2) <= whole.as_shape().from_end(2) &&
           uint64_t{at.col()} + part.as_shape().from_end(1) <= whole.as_shape().from_end(1);
}

/// Their places in `whole`, in row-major order.
std::vector<int> chips_of_rectangle(std::string_view op, const MeshShape& part,
                                    const std::optional<MeshCoordinate>& offset, const MeshShape& whole) {
    const MeshCoordinate corner = offset.value_or(MeshCoordinate(0, 0));
    TT_FATAL(part.mesh_size() != 0 && fits_in(part, whole, corner), "{}: a {} at {} does not fit in the {}", op, part,
             corner, whole);
    std::vector<int> chips;
    for (const MeshCoordinate& at : MeshCoordinateRange(part)) {
        chips.push_back(
            static_cast<int>(MeshCoordinate(corner.row() + at.row(), corner.col() + at.col()).to_linear_index(whole)));
    }
    return chips;
}

void override_grid(ChipSpec& chip) {
    constexpr const char* kName = "TT_METAL_CORE_GRID_OVERRIDE_TODEPRECATE";
    const auto text = environment_variable(kName);
    if (!text) {
        return;
    }
    const CoreCoord die(chip.arch == ARCH::GRAYSKULL ? 12 : chip.arch == ARCH::WORMHOLE_B0 ? 8 : 14, 10);
    std::istringstream fields(*text);
    CoreCoord last;
    char comma = 0;
    const bool parsed = fields >> last.x >> comma >> last.y && comma == ',' && (fields >> std::ws).eof();
    TT_FATAL(parsed && last.x < die.x && last.y < die.y,
             "{} is '{}', but must be the grid's last core as x,y, and on {} at most {},{}", kName, *text, chip.arch,
             die.x - 1, die.y - 1);
    chip.compute_grid = {last.x + 1, last.y + 1};
    if (chip.compute_grid.y + std::popcount(chip.harvested_rows) > die.y) {
        chip.harvested_rows = 0;
    }
}

/// A shape that fits the board is a rectangle of it. Any other takes the chips in order.
std::vector<int> chips_for(const System& system, const MeshShape& shape, const MeshDeviceConfig& config) {
    const Board& board = system.board;
    const size_t count = shape.mesh_size();
    TT_FATAL(count >= 1 && count <= kMostChips, "open_mesh_device: a mesh has from 1 to {} chips, but {} has {}",
             kMostChips, shape, count);
    TT_FATAL(system.elastic || count <= board.chips(),
             "open_mesh_device: {} needs {} chips, but TILEWORK_BOARD={} has {}", shape, count, board.name,
             board.chips());
    std::vector<int> ids = config.physical_device_ids();
    if (ids.empty()) {
        const MeshShape whole(board.rows, board.cols);
        if (config.offset() || fits_in(shape, whole)) {
            return chips_of_rectangle("open_mesh_device", shape, config.offset(), whole);
        }
        ids.resize(count);
        std::iota(ids.begin(), ids.end(), 0);
    }
    TT_FATAL(ids.size() == count && std::set(ids.begin(), ids.end()).size() == count,
             "open_mesh_device: a {} needs {} different physical_device_ids, but they are [{}]", shape, count,
             join(ids));
    for (const int id : ids) {
        TT_FATAL(id >= 0 && std::cmp_less(id, std::max<size_t>(board.chips(), system.elastic ? count : 0)),
                 "open_device: there is no device {}: the {} has {} chip(s). TILEWORK_BOARD chooses another board", id,
                 board.name, board.chips());
    }
    return ids;
}

std::shared_ptr<MeshDevice> make_mesh(OpenMeshes& open, const ChipSpec& chip, const MeshShape& shape,
                                      const std::vector<int>& ids, const DeviceOptions& options) {
    std::erase_if(open.meshes, [](const auto& mesh) { return mesh.expired(); });
    auto mesh = std::make_shared<MeshDevice>(chip, shape, ids, options);
    check_if_asked(*mesh);
    profile_if_asked(*mesh);
    estimate_if_asked(*mesh);
    open.meshes.push_back(mesh);
    return mesh;
}

}  // namespace

System System::from_settings(const DeviceOptions& options) {
    const Settings settings = Settings::from_environment();
    Board board = settings.board ? board_named(*settings.board) : board_of_arch(settings.arch.value_or("wormhole_b0"));
    if (options.dispatches_on_ethernet && board.chip.arch == ARCH::WORMHOLE_B0) {
        board.chip.compute_grid.y = 8;  // an n300 gets its dispatch row back
    }
    override_grid(board.chip);
    return {board, !settings.board};
}

std::vector<std::shared_ptr<MeshDevice>> open_meshes() {
    auto& open = per_process<OpenMeshes>();
    const std::scoped_lock lock(open.mutex);
    std::vector<std::shared_ptr<MeshDevice>> meshes;
    for (const auto& entry : open.meshes) {
        if (auto mesh = entry.lock(); mesh && mesh->is_initialized()) {
            meshes.push_back(std::move(mesh));
        }
    }
    return meshes;
}

std::shared_ptr<MeshDevice> open_chips(const MeshDeviceConfig& config, DeviceOptions options,
                                       std::optional<uint32_t> worker_l1_size) {
    options.fabric = tt::tt_fabric::GetFabricConfig();
    options.packet_payload = static_cast<uint32_t>(tt::tt_fabric::get_tt_fabric_max_payload_size_bytes());
    System system = System::from_settings(options);
    set_default_numerics(Settings::from_environment().card_numerics);
    if (ChipSpec& chip = system.board.chip; worker_l1_size) {
        TT_FATAL(*worker_l1_size != 0 && *worker_l1_size <= chip.l1_bytes - chip.l1_unreserved_base,
                 "open_device: worker_l1_size is {} B, but must be from 1 to {} B", *worker_l1_size,
                 chip.l1_bytes - chip.l1_unreserved_base);
        chip.l1_unreserved_base = round_down(chip.l1_bytes - *worker_l1_size, chip.dram_alignment);
        chip.l1_bank_base = std::max(chip.l1_bank_base, chip.l1_unreserved_base);
    }
    const MeshShape shape = config.mesh_shape().value_or(MeshShape(system.board.rows, system.board.cols));
    const std::vector<int> ids = chips_for(system, shape, config);

    auto& open = per_process<OpenMeshes>();
    const std::scoped_lock lock(open.mutex);
    for (const auto& entry : open.meshes) {
        auto mesh = entry.lock();
        if (!mesh || !mesh->is_initialized() || !mesh->is_parent_mesh()) {
            continue;
        }
        if (const auto shared = std::ranges::find_first_of(ids, mesh->get_device_ids()); shared != ids.end()) {
            TT_FATAL(mesh->get_device_ids() == ids && mesh->shape() == shape && mesh->state().options() == options &&
                         mesh->chip_spec() == system.board.chip,
                     "open_device: chip {} is already open, in a {} with other settings; close that first", *shared,
                     mesh->shape());
            return mesh;
        }
    }
    return make_mesh(open, system.board.chip, shape, ids, options);
}

std::shared_ptr<MeshDevice> open_chips(const std::optional<MeshShape>& shape, int first_chip,
                                       const DeviceOptions& options) {
    std::vector<int> ids(first_chip == 0 ? 0 : std::min(shape.value_or(MeshShape(1, 1)).mesh_size(), kMostChips));
    std::iota(ids.begin(), ids.end(), first_chip);
    return open_chips({shape, std::nullopt, ids}, options);
}

}  // namespace tilework

namespace tt::tt_metal {

std::shared_ptr<distributed::MeshDevice> distributed::MeshDevice::create_submesh(
    const MeshShape& shape, const std::optional<MeshCoordinate>& offset) {
    state().require_open(__func__);
    std::vector<int> ids = tilework::chips_of_rectangle(__func__, shape, offset, shape_);
    for (int& id : ids) {
        id = id_of_chip(id);
    }
    auto& open = tilework::per_process<tilework::OpenMeshes>();
    const std::scoped_lock lock(open.mutex);
    auto submesh = tilework::make_mesh(open, chip_spec(), shape, ids, state().options());
    submesh->become_part_of(*this);
    const auto idle = state().hold_queue();
    std::erase_if(submeshes_, [](const auto& mesh) { return !mesh->is_initialized(); });
    return submeshes_.emplace_back(std::move(submesh));
}

std::vector<std::shared_ptr<distributed::MeshDevice>> distributed::MeshDevice::create_submeshes(
    const MeshShape& shape) {
    const size_t rows = shape.as_shape().from_end(2);
    const size_t cols = shape.as_shape().from_end(1);
    TT_FATAL(rows != 0 && cols != 0 && num_rows() % rows == 0 && num_cols() % cols == 0,
             "create_submeshes: the {} is not divisible by the submesh shape {}", shape_, shape);
    std::vector<std::shared_ptr<MeshDevice>> submeshes;
    for (size_t row = 0; row < num_rows(); row += rows) {
        for (size_t col = 0; col < num_cols(); col += cols) {
            submeshes.push_back(create_submesh(shape, MeshCoordinate(row, col)));
        }
    }
    return submeshes;
}

size_t GetNumAvailableDevices() { return tilework::System::from_settings().board.chips(); }

size_t GetNumPCIeDevices() {
    // The second chip of each n300 is reached over Ethernet.
    const tilework::Board board = tilework::System::from_settings().board;
    return board.name == "n300" || board.name == "t3000" ? board.chips() / 2 : board.chips();
}

}  // namespace tt::tt_metal
