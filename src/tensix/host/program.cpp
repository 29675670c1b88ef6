#include <atomic>

#include "tilework/jit/host_site.hpp"
#include "tilework/tensix/abi.h"
#include "tilework/tensix/host/program_state.hpp"
#include "tilework/tensix/meter.hpp"

namespace tilework {
namespace {

template <class Config>
void take_compile_options(KernelSource& source, const Config& config) {
    source.compile_args = config.compile_args;
    source.defines = config.defines;
    source.named_compile_args = {config.named_compile_args.begin(), config.named_compile_args.end()};
    source.include_folders = config.compiler_include_paths;
}

void require_free_processor(const ProgramState& program, const KernelSource& source, const CoreRangeSet& cores,
                            bool dedicated_noc) {
    static constexpr std::array kProcessors{"RISCV_0", "RISCV_1", "compute processor"};
    for (size_t i = 0; i < program.kernels.size(); ++i) {
        const KernelSource& other = program.spec.kernels[i].source;
        const CoreRangeSet shared = program.spec.kernels[i].cores.intersection(cores);
        if (shared.empty()) {
            continue;
        }
        CARD_REQUIRES(other.kind != source.kind, "CreateKernel: {} needs the {} of cores {}, which already runs {}",
                      name_of(source), kProcessors.at(static_cast<size_t>(source.kind)), shared, name_of(other));
        CARD_REQUIRES(
            !(dedicated_noc && program.kernels[i].dedicated_noc && other.noc == source.noc),
            "CreateKernel: Illegal NOC usage: {} and {} both use NoC {} on cores {}, which hangs a card. Give one "
            "the other NoC, or both DM_DYNAMIC_NOC",
            name_of(other), name_of(source), source.noc, shared);
    }
}

CbSpec cb_spec_of(const CoreRangeSet& cores, const CircularBufferConfig& config, const HostSite* made_at) {
    CbSpec spec{cores, config.total_size(), {}, config.globally_allocated_address(), made_at};
    for (uint8_t index = 0; index < uint8_t{NUM_CIRCULAR_BUFFERS}; ++index) {
        if (const auto format = config.data_formats()[index]) {
            const uint32_t page_size = config.page_sizes()[index].value_or(0);
            CARD_REQUIRES(page_size != 0,
                          "CreateCircularBuffer: index {} has a format but no page size; call set_page_size", index);
            const Tile tile = config.tiles()[index].value_or(Tile());
            CbIndexSpec& made =
                spec.indices.emplace_back(CbIndexSpec{index, *format, page_size, tile.get_height(), tile.get_width()});
            if (const auto& faces = config.unpack_face_geometry()[index]) {
                made.tile_height = faces->face_r_dim * (faces->num_faces > 2 ? 2 : 1);
                made.tile_width = faces->num_faces == 1 ? kFaceSide : kTileSide;
            }
        }
    }
    return spec;
}

template <class Change>
void update_cb(Program& program, CBHandle cb, const Change& change) {
    CircularBufferConfig config = GetCircularBufferConfig(program, cb);
    change(config);
    ProgramState& state = program.state();
    state.spec.cbs[cb] = cb_spec_of(state.spec.cbs[cb].cores, config, state.spec.cbs[cb].made_at);
    state.cbs[cb] = config;
}

}  // namespace

std::string name_of(const KernelSource& source) {
    return source.file.empty() ? "a kernel from a string" : source.file.string();
}

ProgramSpec& ProgramState::spec_for(const ChipSpec& chip) {
    const uint32_t most = chip.arch == ARCH::BLACKHOLE ? 64 : 32;
    for (const KernelSpec& kernel : spec.kernels) {
        const uint64_t modes = kernel.source.compute.unpack_modes;
        CARD_REQUIRES(modes == 0 || modes >= most, "unpack_to_dest_mode vector must have {} elements, but has {}", most,
                      modes);
    }
    for (const CbSpec& cb : spec.cbs) {
        for (const CbIndexSpec& index : cb.indices) {
            CARD_REQUIRES(index.index < most, "there is no circular buffer {}: a core of {} has {}", index.index,
                          chip.arch, most);
            // Size and page size are updated one at a time, so only now must they agree.
            CARD_REQUIRES(cb.total_size % index.page_size == 0,
                          "Total circular buffer size {} B must be divisible by page size {} B, in circular buffer {}",
                          cb.total_size, index.page_size, index.index);
        }
    }
    CARD_REQUIRES(!awaits_run_args,
                  "the program was made from a ProgramSpec, and needs SetProgramRunArgs before a launch");
    if (compiled_for != chip) {
        spec.images.clear();
        compiled_for = chip;
    }
    return spec;
}

KernelHandle add_kernel(Program& program, KernelSource source, const CoreRangeSet& cores, const KernelConfig& config) {
    TILEWORK_REQUIRES(!std::holds_alternative<EthernetConfig>(config),
                      "CreateKernel: {} is an Ethernet kernel, and Ethernet cores are not emulated", name_of(source));
    bool dedicated_noc = false;
    if (const auto* mover = std::get_if<DataMovementConfig>(&config)) {
        take_compile_options(source, *mover);
        source.kind = mover->processor == DataMovementProcessor::RISCV_0 ? ProcessorKind::DataMovement0
                                                                         : ProcessorKind::DataMovement1;
        source.noc = mover->noc;
        dedicated_noc = mover->noc_mode == DM_DEDICATED_NOC;
        if (!dedicated_noc) {
            source.defines.insert_or_assign("NOC_MODE", std::string("1"));
        }
    } else {
        const auto& compute = std::get<ComputeConfig>(config);
        take_compile_options(source, compute);
        source.kind = ProcessorKind::Compute;
        source.compute = {static_cast<uint8_t>(compute.math_fidelity), compute.fp32_dest_acc_en,
                          compute.dst_full_sync_en, compute.math_approx_mode, compute.bfp8_pack_precise};
        source.compute.unpack_modes = compute.unpack_to_dest_mode.size();
        for (size_t cb = 0; cb < std::min<size_t>(compute.unpack_to_dest_mode.size(), 64); ++cb) {
            source.compute.unpacked_to_dst |=
                compute.unpack_to_dest_mode[cb] == UnpackToDestMode::Default ? 0 : uint64_t{1} << cb;
        }
    }
    ProgramState& state = program.state();
    require_free_processor(state, source, cores, dedicated_noc);
    state.spec.kernels.push_back({std::move(source), cores, {}, {}});
    state.kernels.push_back({dedicated_noc});
    state.spec.images.clear();
    return static_cast<KernelHandle>(state.kernels.size() - 1);
}

uint32_t add_semaphore(Program& program, const CoreRangeSet& cores, std::optional<uint32_t> id, uint32_t initial_value,
                       CoreType core_type) {
    CARD_REQUIRES(core_type == CoreType::WORKER || core_type == CoreType::TENSIX,
                  "CreateSemaphore: only worker cores are emulated, not Ethernet ones");
    std::vector<SemaphoreSpec>& semaphores = program.state().spec.semaphores;
    const auto is_taken = [&](uint32_t candidate) {
        return std::ranges::any_of(semaphores, [&](const SemaphoreSpec& other) {
            return other.id == candidate && other.cores.intersects(cores);
        });
    };
    uint32_t chosen = id.value_or(0);
    while (!id && is_taken(chosen)) {
        ++chosen;
    }
    CARD_REQUIRES(chosen < TW_SEMAPHORE_COUNT, "CreateSemaphore: cores {} cannot have semaphore {}: a core has {}",
                  cores, chosen, uint32_t{TW_SEMAPHORE_COUNT});
    CARD_REQUIRES(!is_taken(chosen), "CreateSemaphore: some of cores {} already have semaphore {}", cores, chosen);
    semaphores.push_back({cores, chosen, initial_value});
    return chosen;
}

}  // namespace tilework

namespace tt::tt_metal {

Program::Program() : state_(std::make_unique<tilework::ProgramState>()) {
    static std::atomic<uint64_t> programs_made{0};
    state_->spec.id = programs_made++;
}

Program::~Program() = default;
Program::Program(Program&&) noexcept = default;
Program& Program::operator=(Program&&) noexcept = default;

uint64_t Program::get_id() const { return state().spec.id; }
// NOLINTNEXTLINE(readability-make-member-function-const): it changes the program
void Program::set_runtime_id(uint64_t id) { state().runtime_id = id; }
uint64_t Program::get_runtime_id() const { return state().runtime_id; }

std::vector<std::shared_ptr<CircularBuffer>> Program::circular_buffers() const {
    std::vector<std::shared_ptr<CircularBuffer>> all;
    for (const CircularBufferConfig& config : state().cbs) {
        all.push_back(std::make_shared<CircularBuffer>(all.size(), state().spec.cbs[all.size()].cores, config));
    }
    return all;
}

size_t Program::num_kernels() const { return state().kernels.size(); }

tilework::ProgramState& Program::state() const {
    CARD_REQUIRES(state_ != nullptr,
                  "the program was moved from; one that is in a workload is reached through get_programs()");
    return *state_;
}

KernelHandle CreateKernel(Program& program, const std::string& file, const tilework::AnyCores& cores,
                          const KernelConfig& config) {
    tilework::KernelSource source;
    source.file =
        std::holds_alternative<EthernetConfig>(config) ? std::filesystem::path(file) : tilework::find_kernel_file(file);
    return tilework::add_kernel(program, std::move(source), cores.set, config);
}

KernelHandle CreateKernelFromString(Program& program, const std::string& source, const tilework::AnyCores& cores,
                                    const KernelConfig& config) {
    tilework::KernelSource from_text;
    from_text.text = source;
    return tilework::add_kernel(program, std::move(from_text), cores.set, config);
}

CBHandle CreateCircularBuffer(Program& program, const tilework::AnyCores& cores, const CircularBufferConfig& config) {
    tilework::ProgramState& state = program.state();
    for (const tilework::CbSpec& other : state.spec.cbs) {
        for (const tilework::CbIndexSpec& used : other.indices) {
            CARD_REQUIRES(
                !config.data_formats()[used.index] || !other.cores.intersects(cores.set),
                "Invalid circular buffer index: Cannot add circular buffer at index {}, another circular buffer "
                "already exists on cores {}",
                used.index, other.cores.intersection(cores.set));
        }
    }
    state.spec.cbs.push_back(tilework::cb_spec_of(
        cores.set, config, tilework::are_host_sites_wanted() ? tilework::HostSite::here() : nullptr));
    state.cbs.push_back(config);
    state.spec.images.clear();
    return state.cbs.size() - 1;
}

const CircularBufferConfig& GetCircularBufferConfig(Program& program, CBHandle cb) {
    const auto& cbs = program.state().cbs;
    CARD_REQUIRES(cb < cbs.size(), "the program has no circular buffer with handle {}: it has {}", cb, cbs.size());
    return cbs[cb];
}

void UpdateCircularBufferTotalSize(Program& program, CBHandle cb, uint32_t total_size) {
    tilework::update_cb(program, cb, [&](CircularBufferConfig& config) { config.set_total_size(total_size); });
}

void UpdateCircularBufferPageSize(Program& program, CBHandle cb, uint8_t index, uint32_t page_size) {
    tilework::update_cb(program, cb, [&](CircularBufferConfig& config) { config.set_page_size(index, page_size); });
}

void UpdateDynamicCircularBufferAddress(Program& program, CBHandle cb, const Buffer& buffer) {
    UpdateDynamicCircularBufferAddressAndTotalSize(program, cb, buffer,
                                                   GetCircularBufferConfig(program, cb).total_size());
}

void UpdateDynamicCircularBufferAddress(Program& program, CBHandle cb, const Buffer& buffer, uint32_t address_offset) {
    tilework::update_cb(program, cb, [&](CircularBufferConfig& config) {
        config.set_globally_allocated_address_and_total_size(buffer, config.total_size(), address_offset);
    });
}

void UpdateDynamicCircularBufferAddressAndTotalSize(Program& program, CBHandle cb, const Buffer& buffer,
                                                    uint32_t total_size) {
    tilework::update_cb(program, cb, [&](CircularBufferConfig& config) {
        config.set_globally_allocated_address_and_total_size(buffer, total_size);
    });
}

uint32_t CreateSemaphore(Program& program, const tilework::AnyCores& cores, uint32_t initial_value,
                         CoreType core_type) {
    return tilework::add_semaphore(program, cores.set, std::nullopt, initial_value, core_type);
}

}  // namespace tt::tt_metal
