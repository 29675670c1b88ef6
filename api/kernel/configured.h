#pragma once

// What depends on one kernel's configuration, which arrives as macros after the precompiled header has declared it.

namespace tilework {

struct NamedArgument {
    const char* name;
    uint32_t value;
};

// Each ends with an entry that is not its own, since an array cannot be empty.
inline constexpr NamedArgument kNamedArguments[] = {TILEWORK_NAMED_ARGS{nullptr, 0}};
inline constexpr CbFormat kCbFormats[] = {
    TILEWORK_CB_FORMATS{~0U, static_cast<uint8_t>(DataFormat::Float16_b), 32, 32}};

// Named for the compiler's message when it meets them in a constant expression.
[[noreturn]] TW_INLINE void the_host_gave_too_few_compile_time_arguments() {
    tw_fail("it reads a compile-time argument that the host did not give");
}
[[noreturn]] TW_INLINE void the_host_gave_no_compile_time_argument_of_this_name() {
    tw_fail("it reads a named compile-time argument that the host did not give");
}

constexpr CbFormat cb_format(uint32_t cb) {
    const CbFormat* found = kCbFormats;
    while (found->index != cb && found->index != ~0U) {
        ++found;
    }
    // Kernels ask for a format to learn whether a buffer exists. One that is only being compiled has them all.
    const bool is_absent = found->index == ~0U && found != kCbFormats;
    return {cb, is_absent ? static_cast<uint8_t>(DataFormat::Invalid) : found->format, found->height, found->width};
}

}  // namespace tilework

template <class T, class... Values>
constexpr std::array<T, sizeof...(Values)> make_array(Values... values) {
    return {static_cast<T>(values)...};
}

inline constexpr auto kernel_compile_time_args = make_array<uint32_t>(KERNEL_COMPILE_TIME_ARGS);

constexpr uint32_t get_compile_time_arg_val(uint32_t index) {
    if (index >= kernel_compile_time_args.size()) {
        tilework::the_host_gave_too_few_compile_time_arguments();
    }
    return kernel_compile_time_args[index];
}

constexpr uint32_t get_named_compile_time_arg_val(const char* name) {
    for (const tilework::NamedArgument& argument : tilework::kNamedArguments) {
        if (argument.name != nullptr && __builtin_strcmp(argument.name, name) == 0) {
            return argument.value;
        }
    }
    tilework::the_host_gave_no_compile_time_argument_of_this_name();
}

inline constexpr uint8_t noc_index = NOC_INDEX;
#ifdef NOC_MODE
inline constexpr uint8_t noc_mode = NOC_MODE;
#else
inline constexpr uint8_t noc_mode = DM_DEDICATED_NOC;
#endif
constexpr uint8_t tilework::own_noc() { return noc_index; }

#ifdef ARCH_BLACKHOLE
#define VIRTUAL_TENSIX_START_X 1
#define VIRTUAL_TENSIX_START_Y 2
#define LOG_BASE_2_OF_DRAM_ALIGNMENT 6
#else
#define VIRTUAL_TENSIX_START_X 18
#define VIRTUAL_TENSIX_START_Y 18
#define LOG_BASE_2_OF_DRAM_ALIGNMENT 5
#endif

#ifdef TILEWORK_ZONES
#include "tilework/api/kernel/zones.h"
#endif

#ifdef TILEWORK_CHECKED
// The compiler pass looks for this.
extern "C" __attribute__((used)) const char tw_is_checked = 1;
#endif

#ifdef COMPILE_FOR_TRISC
inline constexpr uint32_t cb_addr_shift = 4;
constexpr tilework::PrintSource tilework::print_source() { return PrintSource::Compute; }
#include "tilework/api/kernel/compute/configured.h"
#else
inline constexpr uint32_t cb_addr_shift = 0;
constexpr tilework::PrintSource tilework::print_source() {
#ifdef COMPILE_FOR_BRISC
    return PrintSource::Data0;
#else
    return PrintSource::Data1;
#endif
}
constexpr uint32_t tilework::bank_count(bool in_dram) { return in_dram ? NUM_DRAM_BANKS : NUM_L1_BANKS; }
constexpr uint32_t tilework::page_alignment(bool in_dram) { return in_dram ? DRAM_ALIGNMENT : L1_ALIGNMENT; }

#define NOC_DRAM_READ_ALIGNMENT_BYTES DRAM_ALIGNMENT
#ifdef ARCH_BLACKHOLE
#define NOC_MAX_BURST_SIZE 16384
#else
#define NOC_MAX_BURST_SIZE 8192
#endif
#endif

#ifdef TILEWORK_BINDINGS
#include "tilework/api/kernel/bindings.h"
#endif
