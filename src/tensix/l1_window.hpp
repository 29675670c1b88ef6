#pragma once

#include <cstddef>
#include <span>

namespace tilework {

/// A kernel's pointers hold device addresses. So that a debugger can follow them, its core's L1 is also mapped at those
/// very addresses while it runs. A process has one such window, so debugged kernels run one at a time.
class L1Window {
public:
    L1Window(bool is_wanted, std::span<std::byte> l1) : is_open_(is_wanted) {
        if (is_open_) {
            open(l1);
        }
    }
    ~L1Window() {
        if (is_open_) {
            close();
        }
    }
    L1Window(const L1Window&) = delete;
    L1Window& operator=(const L1Window&) = delete;

private:
    static void open(std::span<std::byte> l1);
    static void close();

    bool is_open_;
};

}  // namespace tilework
