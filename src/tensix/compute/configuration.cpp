// Keeping the configuration, and comparing it with what a call needs. After a report the missing call is taken as made,
// so that one omission is one report.

#include "tilework/tensix/compute/configuration.hpp"

#include <utility>

#include "tilework/tensix/core.hpp"

namespace tilework::compute {
namespace {

struct PortNames {
    const char* port;
    const char* reconfig;
};
constexpr std::array<PortNames, 3> kPortNames{{{"SrcA", "reconfig_data_format_srca"},
                                               {"SrcB", "reconfig_data_format_srcb"},
                                               {"the packer", "pack_reconfig_data_format"}}};

/// Formats that store the same bits share one.
uint64_t bit_of_format(DataFormat format) {
    using enum DataFormat;
    switch (format) {
        case Tf32: return bit_of_format(Float32);
        case UInt32:
        case RawUInt32: return bit_of_format(Int32);
        case RawUInt16: return bit_of_format(UInt16);
        case RawUInt8: return bit_of_format(UInt8);
        case Invalid: return ~uint64_t{0};
        default: return uint64_t{1} << (static_cast<uint32_t>(format) % 64);
    }
}

/// A source that is set up for Float32 to go straight to DST. No format has this bit.
constexpr uint64_t kStraightToDst = uint64_t{1} << 62;

}  // namespace

std::string Configuration::title_at(uint32_t cb) const {
    return format_of(cb) == DataFormat::Invalid ? fmt::format("circular buffer {}", cb)
                                                : title_of(processor_.cb(cb).spec);
}

DataFormat Configuration::format_of(uint32_t cb) const {
    const auto& cbs = processor_.core().cbs();
    return cb < cbs.size() && cbs[cb].size != 0 ? cbs[cb].spec.format : DataFormat::Invalid;
}

bool Configuration::is_unpacked_to_dst(TwPort port, uint32_t cb) const {
    return port != TW_PACKER && format_of(cb) == DataFormat::Float32 &&
           ((processor_.kernel().source.compute.unpacked_to_dst >> cb) & 1) != 0;
}

uint64_t Configuration::setting_for(TwPort port, uint32_t cb) const {
    return is_unpacked_to_dst(port, cb) ? kStraightToDst : bit_of_format(format_of(cb));
}

void Configuration::start_up(const char* call, uint32_t src_a, uint32_t src_b, uint32_t out, TwCertainty certainty) {
    if (!started_) {
        started_ = true;
        uses_older_names_ = std::string_view(call) != "compute_kernel_hw_startup";
        certainty = TW_SURELY;  // a working kernel has no other start-up
    }
    set_format(call, TW_SRC_A, TW_NO_CB, src_a, certainty);
    set_format(call, TW_SRC_B, TW_NO_CB, src_b, certainty);
    if (out != TW_NO_CB) {
        set_format(call, TW_PACKER, TW_NO_CB, out, certainty);
    }
    init_packer(call, tw::kPackTiles, certainty);
    layout_change_ = {};
}

void Configuration::set_format(const char* call, TwPort port, uint32_t old_cb, uint32_t cb, TwCertainty certainty) {
    Setting& setting = formats_[port];
    const DataFormat format = format_of(cb);
    // A card believes the kernel about the old buffer, and does nothing if the two have one format.
    const bool skips = old_cb != TW_NO_CB && format_of(old_cb) == format &&
                       is_unpacked_to_dst(port, old_cb) == is_unpacked_to_dst(port, cb);
    if (skips && certainty == TW_SURELY) {
        return;
    }
    const bool may_skip = old_cb == TW_NO_CB ? certainty == TW_PERHAPS
                                             : skips || (port == TW_PACKER && format_of(old_cb) == DataFormat::Invalid);
    setting = {setting_for(port, cb) | (may_skip ? setting.allowed : 0), here(call), cb};
}

void Configuration::init(const char* call, uint32_t modes, TwOperations unpacker, TwOperations math) {
    if (unpacker != tw::kUnchanged) {
        unpacker_ = {unpacker, here(call)};
    }
    if (math != tw::kUnchanged) {
        math_ = {math, here(call)};
    }
    if (math == tw::kReductions) {
        reduction_init_ = here(call);
    }
    modes_ = (modes & TW_KEEP_MODES) != 0 ? modes_ : modes;
    if ((modes & TW_RESTORE_LAYOUT) != 0) {
        layout_change_ = {};
    }
}

void Configuration::init_packer(const char* call, TwOperations operations, TwCertainty certainty) {
    packer_ = {operations | (certainty == TW_PERHAPS ? packer_.allowed : 0), here(call)};
}

void Configuration::load_constants(const char* call, uint32_t loaded, uint32_t spoiled) {
    for (uint32_t lost = constants_ & spoiled; lost != 0; lost &= lost - 1) {
        constants_spoiled_by_[std::countr_zero(lost)] = here(call);
    }
    constants_ = (constants_ & ~spoiled) | loaded;
}

void Configuration::expect_constants(const char* call, const char* init, uint32_t any_of) {
    if ((constants_ & any_of) != 0) {
        return;
    }
    const int own = std::countr_zero(any_of);
    constants_ |= 1U << own;
    if (is_first_report_here()) {
        const Call& spoiler = constants_spoiled_by_[own];
        report(spoiler.name == nullptr
                   ? fmt::format("{} runs without the constants that its init loads into the SFPU", call)
                   : fmt::format("{} runs after {} replaced its constants in the SFPU", call, spoiler.name),
               fmt::format("call {}() before it", init), spoiler, "replaced here");
    }
}

bool Configuration::suits(TwPort port, const Operand* operand) const {
    // The setting for Float32 also serves to unpack it to DST, but not the reverse.
    return operand == nullptr ||
           (formats_[port].allowed & (bit_of_format(operand->format()) | setting_for(port, operand->cb()))) != 0;
}

void Configuration::expect_math(const char* call, TwOperations operation, const Sources& sources, Remedy init) {
    expect_start_up(call, sources, nullptr);
    expect_ready(call, math_, "math thread", operation, init);
    has_reduced_ = (has_reduced_ && !has_packed_) || (operation & tw::kReductions) != 0;
    has_packed_ = false;
    if (sources.src_a == nullptr && sources.src_b == nullptr) {
        return;
    }
    for (const Operand* source : {sources.src_a, sources.src_b}) {
        if (source != nullptr) {
            expect_route(call, operation, *source);
        }
    }
    expect_ready(call, unpacker_, "unpacker", operation, init);

    if (layout_change_.operation != nullptr && (operation & (tw::kTilize | tw::kUntilize)) == 0) {
        if (const LayoutChange change = std::exchange(layout_change_, {}); is_first_report_here()) {
            const std::string_view block = change.operation;
            report(fmt::format("{} runs while the unpacker is still set up for {}", call, block),
                   fmt::format("call {}_uninit({}{}) after the last {}", block.substr(0, block.rfind('_')), change.in,
                               change.out != TW_NO_CB ? fmt::format(", {}", change.out) : "", block),
                   change.init, "set up here");
        }
    }
    if (!(sources.either_way && suits(TW_SRC_A, sources.src_b) && suits(TW_SRC_B, sources.src_a))) {
        expect_formats(call, sources);
    }
}

void Configuration::expect_packer(const char* call, TwOperations operation, const Operand& out, Remedy init) {
    has_packed_ = true;
    expect_start_up(call, {}, &out);
    expect_ready(call, packer_, "packer", operation, init);
    if (!suits(TW_PACKER, &out)) {
        report_format(call, TW_PACKER, out,
                      [&] { return fmt::format("{}({})", kPortNames[TW_PACKER].reconfig, out.cb()); });
    }
}

void Configuration::expect_start_up(const char* call, const Sources& sources, const Operand* out) {
    if (started_) {
        return;
    }
    started_ = true;
    packer_.allowed |= tw::kPackTiles;
    formats_.fill({kAnything});
    if (is_first_report_here()) {
        const auto name = [](const Operand* operand, const char* otherwise) {
            return operand != nullptr ? std::to_string(operand->cb()) : otherwise;
        };
        const std::string inputs = sources.src_a != nullptr && sources.src_b != nullptr
                                       ? fmt::format("{}, {}", sources.src_a->cb(), sources.src_b->cb())
                                       : name(sources.src_a != nullptr ? sources.src_a : sources.src_b, "in_cb");
        report(fmt::format("{} runs before anything has configured the compute engine", call),
               fmt::format("begin the kernel with compute_kernel_hw_startup({}, {})", inputs, name(out, "out_cb")), {},
               "");
    }
}

void Configuration::expect_ready(const char* call, Setting& thread, const char* thread_name, TwOperations operation,
                                 Remedy init) {
    if ((thread.allowed & operation) != 0) {
        return;
    }
    thread.allowed |= operation;
    if (is_first_report_here()) {
        report(thread.set_by.name == nullptr ? fmt::format("{} runs without its init", call)
                                             : fmt::format("{} runs while the {} is set up for something else, by {}",
                                                           call, thread_name, thread.set_by.name),
               fmt::format("call {} before it", init()), thread.set_by,
               fmt::format("the {} was last set up here", thread_name));
    }
}

void Configuration::expect_formats(const char* call, const Sources& sources) {
    const bool a_suits = suits(TW_SRC_A, sources.src_a);
    const bool b_suits = suits(TW_SRC_B, sources.src_b);
    if (!a_suits && !b_suits) {
        formats_[TW_SRC_B].allowed |= bit_of_format(sources.src_b->format());
        report_format(call, TW_SRC_A, *sources.src_a, [&] {
            return fmt::format("reconfig_data_format({}, {})", sources.src_a->cb(), sources.src_b->cb());
        });
    } else if (!a_suits || !b_suits) {
        const TwPort port = a_suits ? TW_SRC_B : TW_SRC_A;
        const Operand& operand = a_suits ? *sources.src_b : *sources.src_a;
        report_format(call, port, operand,
                      [&] { return fmt::format("{}({})", kPortNames[port].reconfig, operand.cb()); });
    }
}

void Configuration::report_format(const char* call, TwPort port, const Operand& operand, Remedy reconfig) {
    Setting& setting = formats_[port];
    setting.allowed |= bit_of_format(operand.format());
    if (is_first_report_here()) {
        const char* name = kPortNames[port].port;
        report(
            fmt::format("{} {} {}, which holds {}, while {} is configured for {}{}", call,
                        port == TW_PACKER ? "writes" : "reads", operand.title(), operand.format(), name,
                        format_of(setting.cb), is_unpacked_to_dst(port, setting.cb) ? " that is unpacked to DST" : ""),
            fmt::format("call {} before it", reconfig()), setting.set_by,
            fmt::format("{} configured {} for {}", setting.set_by.name, name, title_at(setting.cb)));
    }
}

bool Configuration::is_first_report_here() { return reported_sites_.insert(processor_.call_site()).second; }

void Configuration::report_route(std::string message, std::string fix) {
    if (is_first_report_here()) {
        processor_.listener()->misuses_engine(
            processor_, {EngineMisuse::Kind::DstProtocol, processor_.call_site(), std::move(message), std::move(fix)});
    }
}

void Configuration::report(std::string message, std::string fix, const Call& earlier, std::string earlier_message) {
    processor_.listener()->misuses_engine(
        processor_, {EngineMisuse::Kind::StaleFormat, processor_.call_site(), std::move(message), std::move(fix),
                     earlier.site, earlier.site != nullptr ? std::move(earlier_message) : ""});
}

}  // namespace tilework::compute
