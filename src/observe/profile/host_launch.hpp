#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tilework/base/function_ref.hpp"

namespace tilework::profile {

/// Under `tilework profile`, records its own life as a launch that passes through no device's queue.
class HostLaunch {
public:
    HostLaunch(const std::string& name, FunctionRef<std::string()> detail);
    ~HostLaunch();
    HostLaunch(const HostLaunch&) = delete;
    HostLaunch& operator=(const HostLaunch&) = delete;

    /// What this thread does inside a command is part of that command.
    static void set_in_command(bool is_inside);

private:
    std::optional<uint32_t> launch_;
    int exceptions_ = 0;
};

}  // namespace tilework::profile
