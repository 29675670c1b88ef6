#include "tilework/tensix/print.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <set>
#include <sstream>

#include "tilework/base/process.hpp"
#include "tilework/base/settings.hpp"
#include "tilework/tensix/core.hpp"
#include "tilework/tensix/kernel_image.hpp"
#include "tilework/tile/codec.hpp"

namespace tilework {
namespace {

const char* print_name(ProcessorKind kind) { return std::array{"BR", "NC", "TR"}.at(static_cast<size_t>(kind)); }

std::vector<size_t> numbers_in(std::string text) {
    std::ranges::replace_if(
        text, [](char letter) { return letter == '(' || letter == ')' || letter == ',' || letter == '-'; }, ' ');
    std::istringstream words(text);
    std::vector<size_t> numbers;
    for (size_t number = 0; words >> number;) {
        numbers.push_back(number);
    }
    return words.eof() ? numbers : std::vector<size_t>();
}

std::vector<CoreRange> parse_print_cores(const std::string& text) {
    if (text == "all" || text == "worker") {
        return {CoreRange({0, 0}, {63, 63})};
    }
    const std::vector<size_t> numbers = numbers_in(text);
    const bool is_range = text.find('-') != std::string::npos;
    TT_FATAL(!numbers.empty() && (is_range ? numbers.size() == 4 : numbers.size() % 2 == 0),
             "TT_METAL_DPRINT_CORES is '{}', but must be x,y or (x,y),(x,y) or (x,y)-(x,y) or all", text);
    if (is_range) {
        return {CoreRange({numbers[0], numbers[1]}, {numbers[2], numbers[3]})};
    }
    std::vector<CoreRange> cores;
    for (size_t i = 0; i < numbers.size(); i += 2) {
        cores.emplace_back(CoreCoord(numbers[i], numbers[i + 1]));
    }
    return cores;
}

struct PrintFiles {
    std::mutex mutex;
    std::set<std::string> begun;
};

/// A file is emptied the first time that the process prints to it.
bool write_printed(const std::string& lines) {
    auto& files = per_process<PrintFiles>();
    const std::scoped_lock lock(files.mutex);
    const auto name = environment_variable("TT_METAL_DPRINT_FILE");
    const char* mode = name && files.begun.insert(*name).second ? "we" : "ae";
    std::FILE* file = name ? std::fopen(name->c_str(), mode) : stdout;
    if (file == nullptr) {
        return false;
    }
    std::fwrite(lines.data(), 1, lines.size(), file);
    return (name ? std::fclose(file) : std::fflush(file)) == 0;
}

template <class Value>
void print_formatted(Processor& processor, const char* format, Value value) {
    std::string text;
    try {
        text = fmt::vformat(format, fmt::make_format_args(value));
    } catch (const std::runtime_error&) {
        text.clear();  // the fiber must not be left from inside a handler
    }
    if (text.empty()) {
        processor.fail("DPRINT cannot print {} with the format '{}'", value, format);
    }
    processor.core().chip().printer().print(processor, text);
}

}  // namespace

KernelPrinter::KernelPrinter(int chip) : chip_(chip) {
    const auto cores = environment_variable("TT_METAL_DPRINT_CORES");
    if (!cores) {
        return;
    }
    const std::string chips = environment_variable("TT_METAL_DPRINT_CHIPS").value_or("all");
    if (chips == "all" || std::ranges::count(numbers_in(chips), static_cast<size_t>(chip)) != 0) {
        cores_ = parse_print_cores(*cores);
    }
    processors_ = environment_variable("TT_METAL_DPRINT_RISCVS").value_or("BR,NC,TR");
}

bool KernelPrinter::listens_to(const CoreCoord& core, ProcessorKind kind) const {
    return std::ranges::any_of(cores_, [&](const CoreRange& range) { return range.contains(core); }) &&
           processors_.find(print_name(kind)) != std::string::npos;
}

void KernelPrinter::print(Processor& processor, std::string_view text) const {
    std::string& held = processor.unprinted();
    held += text;
    std::string lines;
    for (size_t end = held.find('\n'); end != std::string::npos; end = held.find('\n')) {
        if (environment_variable("TT_METAL_DPRINT_PREPEND_DEVICE_CORE_RISC") != "0") {
            const CoreCoord& core = processor.core().logical();
            lines +=
                fmt::format("{}:(x={},y={}):{}: ", chip_, core.x, core.y, print_name(processor.kernel().source.kind));
        }
        lines.append(held, 0, end + 1);
        held.erase(0, end + 1);
    }
    if (!lines.empty() && !write_printed(lines)) {
        fmt::print(stderr, "DPRINT cannot write to TT_METAL_DPRINT_FILE: {}", lines);
    }
}

}  // namespace tilework

using namespace tilework;

TW_CALL void tw_print_is_off() {
    struct Hint {
        std::atomic_flag is_given;
    };
    const Processor& processor = TILEWORK_CALLER;
    if (!environment_variable("TT_METAL_DPRINT_CORES") && !per_process<Hint>().is_given.test_and_set()) {
        const CoreCoord& core = processor.core().logical();
        fmt::print(stderr,
                   "tilework: {} uses DPRINT, which prints nothing unless TT_METAL_DPRINT_CORES names the core: set it "
                   "to {},{} or to all\n",
                   processor.image().name(), core.x, core.y);
    }
}

void tw_print_text(const char* text, uint32_t length) {
    Processor& processor = TILEWORK_CALLER;
    processor.core().chip().printer().print(processor, {text, length});
}

void tw_print_integer(const char* format, int64_t value, uint32_t is_unsigned) {
    if (is_unsigned != 0) {
        print_formatted(TILEWORK_CALLER, format, static_cast<uint64_t>(value));
    } else {
        print_formatted(TILEWORK_CALLER, format, value);
    }
}

void tw_print_float(const char* format, double value) {
    // A float's shortest form has fewer digits than the same number's as a double.
    if (const auto narrow = static_cast<float>(value); narrow == value) {
        print_formatted(TILEWORK_CALLER, format, narrow);
    } else {
        print_formatted(TILEWORK_CALLER, format, value);
    }
}

double tw_tile_value(uint32_t tile, uint32_t data_format, uint32_t row, uint32_t col) {
    Processor& processor = TILEWORK_CALLER;
    const auto format = static_cast<DataFormat>(data_format);
    const Codec* codec = nullptr;
    try {
        codec = &codec_of(format);
    } catch (const std::runtime_error&) {
        codec = nullptr;
    }
    if (codec == nullptr || row >= 32 || col >= 32) {
        processor.fail("TSLICE cannot print row {}, column {} of a tile of {}", row, col, format);
    }
    std::array<Lane, 32> lanes{};
    codec->unpack_tile(processor.l1(tile, tile_size(format)), row, 1, lanes.data(), lanes.size(), nullptr);
    if (codec->kind == LaneKind::Float) {
        return lanes[col];
    }
    return codec->kind == LaneKind::Signed ? std::bit_cast<int32_t>(lanes[col])
                                           : static_cast<double>(bits_of(lanes[col]));
}
