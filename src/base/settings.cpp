#include "tilework/base/settings.hpp"

#include <sched.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <limits>

#include "tilework/base/error.hpp"
#include "tilework/base/launcher.hpp"
#include "tilework/base/math.hpp"

namespace tilework {
namespace {

constexpr uint64_t kMostThreads = 1024;

uint64_t usable_cpus() {
    cpu_set_t mask;
    const uint64_t allowed = sched_getaffinity(0, sizeof(mask), &mask) == 0 ? CPU_COUNT(&mask) : 1;
    // The ranks on this machine share its CPUs.
    const Launch launch = launch_of_process().value_or(Launch{});
    uint64_t shared = launch.local_cpus.value_or(allowed);
    // A container's quota: more workers than that are throttled in the middle of an op.
    uint64_t quota = 0;
    uint64_t period = 0;
    if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && quota > 0 && period > 0) {
        shared = std::min(shared, div_up(quota, period));
    }
    return std::clamp<uint64_t>(shared / launch.local_ranks, 1, allowed);
}

std::filesystem::path cache_folder() {
    if (const auto chosen = environment_variable("TILEWORK_CACHE")) {
        return *chosen;
    }
    if (const auto caches = environment_variable("XDG_CACHE_HOME")) {
        return std::filesystem::path(*caches) / "tilework";
    }
    return std::filesystem::path(environment_variable("HOME").value_or(".")) / ".cache" / "tilework";
}

bool wants_checks() {
    const auto asked = environment_variable("TILEWORK_CHECK");
    TT_FATAL(!asked || asked == "0" || asked == "1", "TILEWORK_CHECK is '{}', but must be 0 or 1", asked.value_or(""));
    return asked.value_or(environment_variable("TT_METAL_WATCHER").value_or("0")) != "0";
}

bool wants_card_numerics() {
    const std::string value = environment_variable("TILEWORK_NUMERICS").value_or("fast");
    TT_FATAL(value == "fast" || value == "card", "TILEWORK_NUMERICS is '{}', but must be fast or card", value);
    return value == "card";
}

}  // namespace

std::optional<std::string> environment_variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

std::optional<uint64_t> whole_number_variable(const char* name, uint64_t least, uint64_t most) {
    const auto text = environment_variable(name);
    if (!text) {
        return std::nullopt;
    }
    uint64_t value = 0;
    const char* end = text->data() + text->size();
    const auto [stop, error] = std::from_chars(text->data(), end, value);
    TT_FATAL(error == std::errc{} && stop == end && value >= least && value <= most,
             "{} is '{}', but must be a whole number from {} to {}", name, *text, least, most);
    return value;
}

Settings Settings::from_environment() {
    return {
        .board = environment_variable("TILEWORK_BOARD"),
        .arch = environment_variable("ARCH_NAME"),
        .threads =
            static_cast<uint32_t>(whole_number_variable("TILEWORK_THREADS", 1, kMostThreads).value_or(usable_cpus())),
        .seed = whole_number_variable("TILEWORK_SEED", 0, std::numeric_limits<uint64_t>::max()).value_or(0),
        .checks = wants_checks(),
        .card_numerics = wants_card_numerics(),
        .cache = cache_folder(),
    };
}

}  // namespace tilework
