#pragma once

// Metal 2.0's arguments: what `args::NAME` is, and how a kernel reads one.

#include "tilework/api/kernel/common.h"

// The host finds this word in the kernel's text, and writes the kernel_main that calls the function.
#define TT_KERNEL

namespace experimental {

template <class T>
struct CtaVal {
    T value;
};
template <class T>
struct RtaArg {
    uint32_t byte_offset;
};
template <class T>
struct CrtaArg {
    uint32_t byte_offset;
};

template <class T>
constexpr T get_arg(CtaVal<T> argument) {
    return argument.value;
}
template <class T>
TW_INLINE T get_arg(RtaArg<T> argument) {
    return get_arg_val<T>(argument.byte_offset / 4);
}
template <class T>
TW_INLINE T get_arg(CrtaArg<T> argument) {
    return get_common_arg_val<T>(argument.byte_offset / 4);
}

}  // namespace experimental
