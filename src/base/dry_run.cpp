#include "tilework/base/dry_run.hpp"

#include <atomic>

#include "tilework/base/error.hpp"
#include "tilework/base/settings.hpp"

namespace tilework {

bool is_dry_run() {
    static const bool is_dry = environment_variable(kDryRunVariable).has_value();
    return is_dry;
}

bool skips_saving(const std::filesystem::path& file) {
    static std::atomic<bool> has_said = false;
    if (is_dry_run() && !has_said.exchange(true)) {
        fmt::print(stderr, "tilework: a dry run saves no tensors, so {} and later files are not written\n",
                   file.string());
    }
    return is_dry_run();
}

}  // namespace tilework
