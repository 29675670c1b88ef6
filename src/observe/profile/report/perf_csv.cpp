// The files of upstream's device profiler, as far as tt-perf-report and ttnn-visualizer read them.

#include <numeric>

#include "tilework/base/text.hpp"
#include "tilework/observe/profile/report/card_totals.hpp"
#include "tilework/observe/profile/report/report.hpp"
#include "tilework/observe/profile/report/text.hpp"

namespace tilework::profile {
namespace {

constexpr size_t kMostInputs = 4;
constexpr std::array kFidelities{"", "LoFi", "HiFi2", "HiFi3", "HiFi4"};

void add_tensor_columns(std::vector<std::string>& header, const std::string& prefix) {
    for (const char* column :
         {"W_PAD[LOGICAL]", "Z_PAD[LOGICAL]", "Y_PAD[LOGICAL]", "X_PAD[LOGICAL]", "LAYOUT", "DATATYPE", "MEMORY"}) {
        header.push_back(prefix + column);
    }
}

/// As four dimensions, of which the first takes any before it.
uint64_t side_of(const std::vector<uint32_t>& shape, size_t from_end) {
    if (from_end > shape.size()) {
        return 1;
    }
    const auto place = shape.end() - static_cast<std::ptrdiff_t>(from_end);
    return from_end < 4 ? *place : std::accumulate(shape.begin(), place + 1, uint64_t{1}, std::multiplies());
}

void add_tensor(std::vector<std::string>& row, const std::vector<estimate::TensorSummary>& tensors, size_t place,
                uint32_t chip) {
    if (place >= tensors.size()) {
        row.resize(row.size() + 7);
        return;
    }
    const estimate::TensorSummary& tensor = tensors[place];
    for (size_t from_end = 4; from_end > 0; --from_end) {
        row.push_back(fmt::format("{}[{}]", side_of(tensor.padded, from_end), side_of(tensor.shape, from_end)));
    }
    row.insert(row.end(), {tensor.layout, tensor.dtype, fmt::format("DEV_{}_{}", chip, tensor.memory)});
}

/// A program's name may be the user's, so it is quoted, and kept from starting a spreadsheet's formula.
std::string as_cell(const std::string& text) {
    std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
    for (const char letter : as_utf8(text)) {
        cell.append(letter == '"' ? 2 : 1, letter);
    }
    return cell + '"';
}

std::string header_line() {
    std::vector<std::string> header{"OP CODE",
                                    "OP TYPE",
                                    "GLOBAL CALL COUNT",
                                    "DEVICE ID",
                                    "DEVICE ARCH",
                                    "ATTRIBUTES",
                                    "MATH FIDELITY",
                                    "CORE COUNT",
                                    "AVAILABLE WORKER CORE COUNT",
                                    "HOST START TS",
                                    "HOST DURATION [ns]",
                                    "OP TO OP LATENCY [ns]",
                                    "DEVICE FW DURATION [ns]",
                                    "DEVICE KERNEL DURATION [ns]",
                                    "ESTIMATED"};
    for (size_t i = 0; i < kMostInputs; ++i) {
        add_tensor_columns(header, fmt::format("INPUT_{}_", i));
    }
    add_tensor_columns(header, "OUTPUT_0_");
    return join(header, ",") + '\n';
}

}  // namespace

std::string perf_csv_of(const Run& run) {
    const CardTotals totals(run);
    std::string text = header_line();
    uint64_t count = 0;
    for (Id id = 0; id < std::min(run.launches.size(), kMostLaunchesInDatabase); ++id) {
        const Launch& launch = run.launches[id];
        const std::optional<record::Mesh>& mesh = run.lanes[launch.lane].mesh;
        for (size_t i = 0; i < totals.gaps_before[id].size() && mesh; ++i) {
            const estimate::ProgramTime& program = run.card_times[launch.card_time][i];
            const Op& op = run.ops[launch.op];
            ++count;
            std::vector<std::string> row{as_cell(op.program != kNone ? run.names[op.name] : program.name),
                                         "tt_dnn_device",
                                         std::to_string(count),
                                         std::to_string(mesh->chips.front()),
                                         describe(mesh->arch),
                                         as_cell(program.attributes.empty() ? "{}" : program.attributes),
                                         kFidelities.at(program.phases),
                                         std::to_string(program.cores),
                                         std::to_string(mesh->columns * mesh->rows),
                                         std::to_string(launch.begin + i),
                                         "0",
                                         std::to_string(totals.gaps_before[id][i]),
                                         std::to_string(program.ns),
                                         std::to_string(program.ns),
                                         program.is_modelled ? "by Tilework" : "by Tilework; a lower bound"};
            for (size_t input = 0; input < kMostInputs; ++input) {
                add_tensor(row, program.inputs, input, mesh->chips.front());
            }
            add_tensor(row, program.outputs, 0, mesh->chips.front());
            text += join(row, ",") + '\n';
        }
    }
    return text;
}

std::string device_log_of(const Run& run) {
    const auto lane = std::ranges::find_if(run.lanes, [](const Lane& one) { return one.mesh.has_value(); });
    const ARCH arch = lane != run.lanes.end() ? lane->mesh.value_or(record::Mesh{}).arch : ARCH::WORMHOLE_B0;
    const CardRates* rates = rates_of(arch);
    return fmt::format(
        "ARCH: {}, CHIP_FREQ[MHz]: {:.0f}\nPCIe slot, core_x, core_y, RISC processor type, timer_id, time[cycles since "
        "reset], data, run host ID, zone name, type, source line, source file, meta data\n",
        describe(arch), rates != nullptr ? 1000 * rates->cycles_per_ns : 0);
}

}  // namespace tilework::profile
