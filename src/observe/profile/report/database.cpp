// The tables that ttnn-visualizer reads.

#include <algorithm>
#include <set>

#include "tilework/base/math.hpp"
#include "tilework/base/text.hpp"
#include "tilework/format/constants.hpp"
#include "tilework/jit/source_text.hpp"
#include "tilework/observe/profile/report/report.hpp"
#include "tilework/observe/profile/report/sqlite.hpp"

namespace tilework::profile {
namespace {

// A row for each L1 buffer on each core at each op soon outgrows the rest.
constexpr size_t kMostChunks = 200'000;

// `buffers` lists every live buffer at every op. As a view of their lives, it takes no room.
constexpr const char* kSchema = R"(
CREATE TABLE devices (device_id int, num_y_cores int, num_x_cores int, num_y_compute_cores int, num_x_compute_cores int,
    worker_l1_size int, l1_num_banks int, l1_bank_size int, address_at_first_l1_bank int,
    address_at_first_l1_cb_buffer int, num_banks_per_storage_core int, num_compute_cores int, num_storage_cores int,
    total_l1_memory int, total_l1_for_tensors int, total_l1_for_interleaved_buffers int,
    total_l1_for_sharded_buffers int, cb_limit int);
CREATE TABLE operations (operation_id integer PRIMARY KEY, name text, duration float);
CREATE TABLE operation_arguments (operation_id int, name text, value text);
CREATE TABLE stack_traces (operation_id int, stack_trace text);
CREATE TABLE captured_graph (operation_id int, captured_graph text);
CREATE TABLE tensors (tensor_id integer PRIMARY KEY, shape text, dtype text, layout text, memory_config text,
    device_id int, address int, buffer_type int, size int);
CREATE TABLE input_tensors (operation_id int, input_index int, tensor_id int);
CREATE TABLE output_tensors (operation_id int, output_index int, tensor_id int);
CREATE TABLE operation_meshes (operation_id integer PRIMARY KEY, mesh int);
CREATE TABLE buffer_lives (mesh int, first_operation_id int, last_operation_id int, device_id int, address int,
    max_size_per_bank int, buffer_type int, buffer_layout int);
CREATE VIEW buffers AS
    SELECT operation_id, device_id, address, max_size_per_bank, buffer_type, buffer_layout
    FROM buffer_lives CROSS JOIN operation_meshes
    WHERE operation_id BETWEEN first_operation_id AND last_operation_id AND operation_meshes.mesh = buffer_lives.mesh;
CREATE TABLE buffer_chunks (operation_id int, device_id int, address int, bank_id int, core_x int, core_y int,
    chunk_address int, chunk_size int, page_size int, num_pages int, buffer_type int);
CREATE TABLE errors (operation_id int, operation_name text, error_type text, error_message text, stack_trace text,
    timestamp text);
CREATE TABLE report_metadata (key text UNIQUE, value text);
CREATE TABLE local_tensor_comparison_records (tensor_id int, golden_tensor_id int, matches int, desired_pcc float,
    actual_pcc float);
CREATE TABLE global_tensor_comparison_records (tensor_id int, golden_tensor_id int, matches int, desired_pcc float,
    actual_pcc float);
)";

/// Runs of cores along the rows, as upstream prints ranges.
std::string core_ranges(Banks cores, uint32_t columns) {
    std::ranges::sort(cores);
    std::vector<std::string> ranges;
    for (size_t first = 0, last = 0; first < cores.size(); first = ++last) {
        while (last + 1 < cores.size() && cores[last + 1] == cores[last] + 1 && cores[last + 1] % columns != 0) {
            ++last;
        }
        ranges.push_back(fmt::format("[(x={},y={}) - (x={},y={})]", cores[first] % columns, cores[first] / columns,
                                     cores[last] % columns, cores[last] / columns));
    }
    return fmt::format("{{{}}}", join(ranges));
}

std::string memory_config_of(const Spec& spec, const record::Mesh& mesh) {
    const record::Spread& spread = spec.spread;
    std::string shard = "std::nullopt";
    if (const uint32_t columns = spec.is_in_l1() ? mesh.columns : mesh.dram_banks; !spread.shards.empty()) {
        const uint64_t page_width =
            spec.is_tiled || !spec.is_tensor() ? kTileSide : spread.page_bytes / datum_size(spec.format);
        const bool goes_down = spread.shards.size() > 1 && spread.shards[1] % columns == spread.shards[0] % columns;
        shard = fmt::format("ShardSpec(grid={},shape={{{}, {}}},orientation=ShardOrientation::{},halo=0)",
                            core_ranges(spread.shards, columns), spread.shard_rows * (spec.is_tiled ? kTileSide : 1),
                            spread.shard_columns * page_width, goes_down ? "COL_MAJOR" : "ROW_MAJOR");
    }
    return fmt::format("MemoryConfig(memory_layout=TensorMemoryLayout::{},buffer_type=BufferType::{},shard_spec={})",
                       memory_layout_name(spread), buffer_type_name(spread.type), shard);
}

/// The number of its TensorMemoryLayout.
int layout_number(const record::Spread& spread) {
    const std::string_view name = memory_layout_name(spread);
    return name == "INTERLEAVED" ? 0 : name == "HEIGHT_SHARDED" ? 2 : name == "WIDTH_SHARDED" ? 3 : 4;
}

std::string stack_trace_of(const Line& line) {
    return fmt::format("  File \"{}\", line {}, in the program\n    {}\n", line.file, line.line,
                       line_of_file(line.file, line.line));
}

class VisualizerTables {
public:
    explicit VisualizerTables(const Run& run)
        : run_(run), launches_(static_cast<Id>(std::min(run.launches.size(), kMostLaunchesInDatabase))) {
        std::ranges::transform(run.lines, std::back_inserter(stack_traces_), stack_trace_of);
        add_devices();
        for (Id launch = 0; launch < launches_; ++launch) {
            add_operation(launch + 1, run.launches[launch]);
        }
        for (const Allocation& allocation : run.allocations) {
            add_buffer(allocation);
        }
        for (const auto& [finding, launch] : run.findings) {
            const bool is_listed = launch < launches_;
            database_.insert("errors", is_listed ? launch + 1 : 0,
                             is_listed ? name_of_launch(run.launches[launch]) : "", finding.kind, finding.report,
                             stack_trace_of({finding.file, finding.line}), "");
        }
        database_.insert("report_metadata", "schema_version", "2.0");
        database_.insert("report_metadata", "total_duration_ns", run.outcome.duration);
        database_.insert("report_metadata", "command", command_line(run.outcome));
        database_.insert("report_metadata", "launches", run.launches.size());
        database_.insert("report_metadata", "note", "Made by Tilework. Times are the host's, not a card's.");
    }

    std::string bytes() { return database_.finish(); }

private:
    const std::string& name_of_launch(const Launch& launch) const { return run_.names[run_.ops[launch.op].name]; }

    /// A mesh's chips allocate in step, so its first stands for all.
    void add_devices() {
        std::set<uint32_t> added;
        for (const Lane& lane : run_.lanes) {
            if (!lane.mesh || !added.insert(lane.mesh->chips.front()).second) {
                continue;
            }
            const record::Mesh& mesh = *lane.mesh;
            const uint64_t cores = uint64_t{mesh.rows} * mesh.columns;
            const uint64_t bank = mesh.l1_bytes - mesh.l1_bank_base - mesh.l1_small_bytes;
            database_.insert("devices", mesh.chips.front(), mesh.rows, mesh.columns, mesh.rows, mesh.columns,
                             mesh.l1_bytes, cores, bank, 0, mesh.l1_base, 1, cores, 0, cores * mesh.l1_bytes,
                             cores * bank, cores * bank, cores * bank, mesh.l1_bytes - mesh.l1_base);
        }
    }

    void add_operation(Id id, const Launch& launch) {
        const Op& op = run_.ops[launch.op];
        database_.insert("operations", id, name_of_launch(launch), static_cast<double>(launch.time()) * 1e-9);
        database_.insert("operation_meshes", id, launch.lane);
        database_.insert("stack_traces", id, op.line == kNone ? "" : stack_traces_[op.line]);
        if (op.detail != kNone) {
            database_.insert("operation_arguments", id, "launch", run_.names[op.detail]);
        }
        const std::optional<record::Mesh>& mesh = run_.lanes[launch.lane].mesh;
        if (!mesh) {
            return;
        }
        std::array<uint32_t, 2> counts{};
        for (const Operand& operand : launch.operands) {
            database_.insert(operand.is_written ? "output_tensors" : "input_tensors", id,
                             counts[operand.is_written ? 1 : 0]++, tensor_of(operand, launch.lane, *mesh));
        }
        if (op.program != kNone) {
            std::string& graph = graphs_[{launch.op, launch.lane}];
            graph = graph.empty() ? graph_of(op, *mesh) : graph;
            database_.insert("captured_graph", id, graph);
            for (const record::Kernel& kernel : run_.programs[op.program].kernels) {
                database_.insert("operation_arguments", id, processor_name(kernel),
                                 kernel.file.empty() ? kernel.name : kernel.file);
            }
        }
    }

    size_t tensor_of(const Operand& operand, Id lane, const record::Mesh& mesh) {
        const auto [entry, is_new] =
            tensors_.try_emplace({operand.buffer, lane, operand.spec, operand.address}, tensors_.size() + 1);
        if (const Spec& spec = run_.specs[operand.spec]; is_new) {
            const record::Spread& spread = spec.spread;
            // A plain buffer is shown as rows of bytes.
            const std::string shape =
                spec.is_tensor() ? join(spec.shape)
                                 : fmt::format("{}, {}", spread.page_rows * spread.page_columns, spread.page_bytes);
            database_.insert("tensors", entry->second, fmt::format("Shape([{}])", shape),
                             "DataType::" + (spec.is_tensor() ? dtype_name(spec.format) : "UINT8"),
                             spec.is_tiled ? "Layout::TILE" : "Layout::ROW_MAJOR", memory_config_of(spec, mesh),
                             mesh.chips.front(), operand.address, spread.type, spread.bank_bytes);
        }
        return entry->second;
    }

    /// The visualizer finds a program's circular buffers here.
    std::string graph_of(const Op& op, const record::Mesh& mesh) const {
        std::vector<std::string> nodes;
        const auto add = [&](const char* type, const std::string& parameters, bool is_last = false) {
            nodes.push_back(fmt::format(
                R"({{"counter":{0},"id":{0},"node_type":"{1}","params":{{{2}}},"arguments":[],"input_tensors":[],"connections":[{3}]}})",
                nodes.size(), type, parameters, is_last ? "" : std::to_string(nodes.size() + 1)));
        };
        const std::string name = R"("name":)" + json_string(run_.names[op.name]);
        add("capture_start", "");
        add("function_start", name + R"(,"inputs":"0")");
        for (const record::CircularBuffer& cb : run_.programs[op.program].cbs) {
            add("circular_buffer_allocate",
                fmt::format(
                    R"("size":"{}","address":"{}","core_range_set":"{}","globally_allocated":"{:d}","device_id":{})",
                    cb.bytes, cb.address, core_ranges(cb.cores, mesh.columns), cb.is_on_buffer, mesh.chips.front()));
        }
        add("function_end", name);
        add("capture_end", "", true);
        return fmt::format("[{}]", join(nodes, ","));
    }

    void add_buffer(const Allocation& allocation) {
        const Id end = std::min(allocation.end_launch, launches_);
        const std::optional<record::Mesh>& mesh = run_.lanes[allocation.lane].mesh;
        const Spec& spec = run_.specs[allocation.spec];
        if (allocation.first_launch >= end || !mesh || spec.spread.bank_bytes == 0) {
            return;
        }
        database_.insert("buffer_lives", allocation.lane, allocation.first_launch + 1, end, mesh->chips.front(),
                         allocation.address, spec.spread.bank_bytes, spec.spread.type, layout_number(spec.spread));
        for (Id launch = allocation.first_launch; spec.is_in_l1() && launch < end && chunks_ < kMostChunks; ++launch) {
            if (run_.launches[launch].lane == allocation.lane) {
                add_chunks(launch + 1, allocation.address, spec.spread, *mesh);
            }
        }
    }

    void add_chunks(Id operation, uint64_t address, const record::Spread& spread, const record::Mesh& mesh) {
        const uint64_t stride = round_up(spread.page_bytes, kL1Alignment);
        const auto add = [&](uint32_t core, uint64_t pages) {
            database_.insert("buffer_chunks", operation, mesh.chips.front(), address, core, core % mesh.columns,
                             core / mesh.columns, address, pages * stride, spread.page_bytes, pages, spread.type);
            ++chunks_;
        };
        for (const uint32_t core : spread.shards) {
            add(core, spread.shard_rows * spread.shard_columns);
        }
        const uint64_t pages = spread.shards.empty() ? spread.page_rows * spread.page_columns : 0;
        const uint32_t cores = mesh.rows * mesh.columns;
        for (uint32_t core = 0; core < cores && core < pages; ++core) {
            add(core, div_up(pages - core, cores));
        }
    }

    const Run& run_;
    Id launches_;
    Database database_{kSchema};
    std::vector<std::string> stack_traces_;
    std::map<std::tuple<Id, Id, Id, uint64_t>, size_t> tensors_;
    std::map<std::pair<Id, Id>, std::string> graphs_;
    size_t chunks_ = 0;
};

}  // namespace

std::string database_of(const Run& run) { return VisualizerTables(run).bytes(); }

std::string visualizer_config_of(const Run& run) {
    return fmt::format("{}{}}}\n", kConfigOpening, json_string(command_line(run.outcome)));
}

}  // namespace tilework::profile
