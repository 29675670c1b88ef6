#include "tilework/observe/check/launch/toolchain_rules.hpp"

#include <charconv>

#include "tilework/observe/check/launch/upstream_headers.hpp"
#include "tilework/observe/check/session.hpp"
#include "tilework/tensix/kernel_image.hpp"

namespace tilework::check {
namespace {

constexpr uint64_t kInstructionMemory = 16 << 10;
constexpr uint64_t kDefaultRoomForCode = 69 << 10;

std::vector<std::string_view> parts_of(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    while (!text.empty()) {
        parts.push_back(text.substr(0, text.find(separator)));
        text.remove_prefix(std::min(parts.back().size() + 1, text.size()));
    }
    return parts;
}

/// Of a row that the compiler pass wrote.
Place place_of_row(const KernelImage& image, std::span<const std::string_view> row) {
    uint32_t line = 0;
    std::from_chars(row[1].begin(), row[1].end(), line);
    const std::string file = std::filesystem::path(row[2]).lexically_normal();
    return place_in(file, line, file == Toolchain::kTextFile ? image.text() : "");
}

void report_on_image(const KernelImage& image, Kind kind, Place place, std::string message, std::string fix) {
    Session::get().report({.kind = kind,
                           .message = std::move(message),
                           .place = std::move(place),
                           .fix = std::move(fix),
                           .kernel = image.name()});
}

void check_includes(const KernelImage& image, const KernelSource& source) {
    const UpstreamHeaders& headers = UpstreamHeaders::for_kernels(source.kind == ProcessorKind::Compute);
    std::vector<std::string_view> included = parts_of(image.includes(), '\n');
    if (source.defines.contains("TILEWORK_BINDINGS")) {
        included.emplace_back("metal2");
    }
    auto reached = headers.reached_from(included);
    for (const std::string_view call : parts_of(image.api_calls(), '\n')) {
        const std::vector<std::string_view> row = parts_of(call, '\t');
        const auto header = reached && row.size() >= 3 ? headers.missing_for(row[0], *reached) : std::nullopt;
        if (!header) {
            continue;
        }
        // One class of ours may stand for several of upstream's, so a class must be named where it is made.
        const bool is_a_class = std::isupper(static_cast<unsigned char>(row[0].front())) != 0;
        if (Place place = place_of_row(image, row); !is_a_class || place.text.find(row[0]) != std::string::npos) {
            report_on_image(
                image, Kind::CardRefuses, std::move(place),
                fmt::format("a card's compiler does not know {}: no header that the kernel includes declares it",
                            row[0]),
                fmt::format("add #include \"{}\"", *header));
            included.push_back(*header);
            reached = headers.reached_from(included);
        }
    }
}

void check_vector_registers(const KernelImage& image) {
    for (const std::string_view crowd : parts_of(image.crowded_vectors(), '\n')) {
        if (const std::vector<std::string_view> row = parts_of(crowd, '\t'); row.size() >= 3) {
            report_on_image(
                image, Kind::CardRefuses, place_of_row(image, row),
                fmt::format("there are too few lregs to hold live values: from here on up to {} SFPI vectors are "
                            "live at once, and the SFPU has 8 registers",
                            row[0]),
                "load values and constants just before they are used, or keep some in DST or in vConstFloatPrgm0 to 2");
        }
    }
}

void warn_of_size(const KernelImage& image, ProcessorKind kind, const ChipSpec& chip) {
    const TwFootprint footprint = image.footprint();
    const uint64_t room = (kind == ProcessorKind::Compute ? 2048U : 4096U) << (chip.arch == ARCH::BLACKHOLE ? 1 : 0);
    const auto warn = [&](std::string message, std::string fix) {
        report_on_image(image, Kind::DoesNotFit, {image.file()}, std::move(message), std::move(fix));
    };
    if (footprint.stack_bytes + footprint.global_bytes > room) {
        warn(fmt::format("its arrays take about {} B of stack and its globals {} B, and this processor of a {} has {} "
                         "B for both",
                         footprint.stack_bytes, footprint.global_bytes, chip.arch, room),
             "keep large arrays in L1, in a circular buffer used as scratch");
    }
    if (kind == ProcessorKind::DataMovement1 && chip.arch != ARCH::BLACKHOLE &&
        footprint.code_bytes > kInstructionMemory) {
        warn(fmt::format("its code takes about {} B, and this processor of a {} runs from {} B of instruction memory",
                         footprint.code_bytes, chip.arch, kInstructionMemory),
             "unroll and inline less, or run it on RISCV_0, the writer's processor");
    }
    if (footprint.uses_heap != 0) {
        warn("it uses the heap, which a card's processors do not have", "use std::array, or scratch space in L1");
    }
    if (footprint.throws != 0) {
        warn("it calls library code that throws exceptions, which a card's processors cannot",
             "use the forms that do not check, such as [] for at()");
    }
}

/// It lies below the first free byte of L1, so a smaller `worker_l1_size` adds to it.
uint64_t room_for_code(const ChipSpec& chip) {
    const auto usual = std::ranges::find(known_boards(), chip.arch, [](const Board& board) { return board.chip.arch; });
    return kDefaultRoomForCode + chip.l1_unreserved_base - usual->chip.l1_unreserved_base;
}

/// The kernels of one core share that room.
void warn_of_program_size(const ProgramSpec& program, const ChipSpec& chip) {
    const auto bytes_of = [&](size_t kernel) { return program.images[kernel]->footprint().code_bytes; };
    const uint64_t room = room_for_code(chip);
    for (size_t largest = 0; largest < program.kernels.size(); ++largest) {
        if (bytes_of(largest) <= room / 3) {
            continue;
        }
        for (const CoreCoord& core : corerange_to_cores(program.kernels[largest].cores)) {
            uint64_t bytes = 0;
            bool is_largest = true;
            for (size_t other = 0; other < program.kernels.size(); ++other) {
                if (program.kernels[other].cores.contains(core)) {
                    bytes += bytes_of(other);
                    is_largest = is_largest && bytes_of(other) <= bytes_of(largest);
                }
            }
            if (is_largest && bytes > room) {
                const KernelImage& image = *program.images[largest];
                report_on_image(
                    image, Kind::DoesNotFit, {image.file()},
                    fmt::format("its code takes about {} B, and that of all its core's processors {} B, which is too "
                                "large for the kernel config buffer of {} B",
                                bytes_of(largest), bytes, room),
                    "unroll and inline less, or open the device with a smaller worker_l1_size");
                break;
            }
        }
    }
}

}  // namespace

void check_toolchain_rules(const ProgramSpec& program, const ChipSpec& chip) {
    for (size_t i = 0; i < program.kernels.size(); ++i) {
        check_includes(*program.images[i], program.kernels[i].source);
        check_vector_registers(*program.images[i]);
        warn_of_size(*program.images[i], program.kernels[i].source.kind, chip);
    }
    warn_of_program_size(program, chip);
}

}  // namespace tilework::check
