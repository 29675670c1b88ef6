#include "tilework/observe/profile/report/text.hpp"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>
#include <set>

#include "tilework/base/text.hpp"
#include "tilework/jit/subprocess.hpp"

namespace tilework::profile {
namespace {

constexpr size_t kMostSpecsListed = 8;

std::pair<std::string, std::string> long_and_short_name(DataFormat format) {
    switch (format) {
        case DataFormat::Float16_b: return {"BFLOAT16", "bf16"};
        case DataFormat::Float32: return {"FLOAT32", "f32"};
        case DataFormat::Bfp8_b: return {"BFLOAT8_B", "bfp8"};
        case DataFormat::Bfp4_b: return {"BFLOAT4_B", "bfp4"};
        case DataFormat::UInt32: return {"UINT32", "u32"};
        case DataFormat::UInt16: return {"UINT16", "u16"};
        case DataFormat::UInt8: return {"UINT8", "u8"};
        case DataFormat::Int8: return {"INT8", "i8"};
        case DataFormat::Fp8_e4m3: return {"FP8_E4M3", "fp8"};
        case DataFormat::Int32: return {"INT32", "i32"};
        default: return {describe(format), describe(format)};
    }
}

std::string summaries_of(const Run& run, std::span<const Id> specs) {
    std::vector<std::string> parts;
    for (const Id spec : specs.first(std::min(specs.size(), kMostSpecsListed))) {
        parts.push_back(summary_of(run.specs[spec]));
    }
    if (specs.size() > parts.size()) {
        parts.push_back(fmt::format("{} more", specs.size() - parts.size()));
    }
    return join(parts, " · ");
}

}  // namespace

std::string json_string(const std::string& text) {
    return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string as_utf8(const std::string& text) {
    const bool is_ascii = std::ranges::all_of(text, [](unsigned char letter) { return letter < 0x80; });
    return is_ascii ? text : nlohmann::json::parse(json_string(text)).get<std::string>();
}

std::string command_line(const Outcome& outcome) {
    std::vector<std::string> words;
    for (const std::string& word : outcome.command) {
        const bool is_plain = !word.empty() && word.find_first_of(" \t\n\"'\\$`!*?[]{}()<>|&;#~") == std::string::npos;
        words.push_back(is_plain ? word : quoted_for_shell(word));
    }
    return join(words, " ");
}

std::string ending_of(const Outcome& outcome) {
    if (outcome.signal != 0) {
        return fmt::format("Ended by signal {} ({})", outcome.signal, strsignal(outcome.signal));
    }
    return outcome.status == 0 ? "Finished" : fmt::format("Failed with status {}", outcome.status);
}

std::string name_of(const Lane& lane) {
    if (!lane.mesh) {
        return "host";
    }
    const std::vector<uint32_t>& chips = lane.mesh->chips;
    if (chips.size() == 1) {
        return fmt::format("chip {}", chips.front());
    }
    const bool is_range =
        std::ranges::adjacent_find(chips, [](uint32_t a, uint32_t b) { return b != a + 1; }) == chips.end();
    return is_range ? fmt::format("chips {}-{}", chips.front(), chips.back()) : "chips " + join(chips);
}

std::string name_of(const record::Process& process) {
    return process.rank.empty() ? fmt::format("{} {}", process.name, process.pid) : "rank " + process.rank;
}

std::string place_of(const Run& run, Id line) {
    if (line == kNone) {
        return "";
    }
    const Line& place = run.lines[line];
    return place.line == 0 ? place.file : fmt::format("{}:{}", place.file, place.line);
}

std::string dtype_name(DataFormat format) { return long_and_short_name(format).first; }

const char* buffer_type_name(BufferType type) {
    switch (type) {
        case BufferType::DRAM: return "DRAM";
        case BufferType::L1: return "L1";
        case BufferType::L1_SMALL: return "L1_SMALL";
        case BufferType::TRACE: return "TRACE";
        case BufferType::SYSTEM_MEMORY: break;
    }
    return "SYSTEM_MEMORY";
}

const char* memory_layout_name(const record::Spread& spread) {
    if (spread.shards.empty()) {
        return "INTERLEAVED";
    }
    if (spread.shard_columns >= spread.page_columns) {
        return "HEIGHT_SHARDED";
    }
    return spread.shard_rows >= spread.page_rows ? "WIDTH_SHARDED" : "BLOCK_SHARDED";
}

const char* processor_name(const record::Kernel& kernel) {
    return kernel.processor == 0 ? "BRISC" : kernel.processor == 1 ? "NCRISC" : "TRISC";
}

std::string summary_of(const Spec& spec) {
    const record::Spread& spread = spec.spread;
    std::string text = spec.is_tensor()
                           ? fmt::format("[{}] {}{}", join(spec.shape), long_and_short_name(spec.format).second,
                                         spec.is_tiled ? "" : " row-major")
                           : fmt::format("{} × {} B", spread.page_rows * spread.page_columns, spread.page_bytes);
    if (spread.type != BufferType::DRAM) {
        text += fmt::format(" {}", buffer_type_name(spread.type));
    }
    return spread.shards.empty()
               ? text
               : fmt::format("{} in {} shard{}", text, spread.shards.size(), spread.shards.size() == 1 ? "" : "s");
}

std::string shapes_of(const Run& run, const Op& op) {
    if (op.program != kNone) {
        std::set<uint32_t> cores;
        for (const record::Kernel& kernel : run.programs[op.program].kernels) {
            cores.insert(kernel.cores.begin(), kernel.cores.end());
        }
        return fmt::format("{} core{}", cores.size(), cores.size() == 1 ? "" : "s");
    }
    if (op.detail != kNone) {
        return run.names[op.detail];
    }
    const std::string inputs = op.kind == Command::Kind::HostWrite ? "host" : summaries_of(run, op.inputs);
    const std::string outputs = op.kind == Command::Kind::HostRead ? "host" : summaries_of(run, op.outputs);
    return inputs.empty() || outputs.empty() ? inputs + outputs : inputs + " → " + outputs;
}

}  // namespace tilework::profile
