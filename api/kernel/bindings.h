#pragma once

// The names that a Metal 2.0 program gives a kernel. The host defines TILEWORK_BINDINGS and all of these lists, each a
// macro that calls its argument once for each entry. A `word` is an index among the runtime arguments of its kind.
//
//   TILEWORK_COMPILE_TIME_ARGS                   (name, value)
//   TILEWORK_RUNTIME_ARGS, TILEWORK_COMMON_ARGS  (name, word)
//   TILEWORK_BUFFERS                             (name, circular buffer, produces, consumes)
//   TILEWORK_SEMAPHORES                          (name, id)
//   TILEWORK_TENSORS                             (name, first compile-time argument, common word of its address)
//   TILEWORK_TENSOR_SEQUENCES                    (name, members...)
//   TILEWORK_SCRATCHPADS                         (name, common word of its address, bytes, data format)
//
// TILEWORK_VARARGS has the fields of kVarargs. For a TT_KERNEL function, TILEWORK_ENTRY declares it and defines the
// kernel_main that calls it.

#include "tilework/api/kernel/named_args.h"
#include "tilework/api/kernel/objects.h"

namespace tilework {

/// A string as a template argument.
template <size_t Size>
struct BindingName {
    constexpr BindingName(const char (&name)[Size]) { std::copy_n(name, Size, letters); }
    constexpr bool is(const char* name) const { return __builtin_strcmp(letters, name) == 0; }

    char letters[Size]{};
};

inline constexpr struct {
    uint32_t first_runtime;
    uint32_t first_common;
    uint32_t compile_time_count;
} kVarargs{TILEWORK_VARARGS};

}  // namespace tilework

// As on a card, `args` and `sem` exist only if they have members.
#define TW_COMPILE_TIME_ARG(name, value)                      \
    namespace args {                                          \
    constexpr ::experimental::CtaVal<::uint32_t> name{value}; \
    }
#define TW_RUNTIME_ARG(name, word)                                 \
    namespace args {                                               \
    constexpr ::experimental::RtaArg<::uint32_t> name{(word) * 4}; \
    }
#define TW_COMMON_ARG(name, word)                                   \
    namespace args {                                                \
    constexpr ::experimental::CrtaArg<::uint32_t> name{(word) * 4}; \
    }
#define TW_BOUND_SEMAPHORE(name, id)                                         \
    namespace sem {                                                          \
    constexpr ::SemaphoreBindingToken name{id, ::SemScope::LOCAL_NONATOMIC}; \
    }
TILEWORK_COMPILE_TIME_ARGS(TW_COMPILE_TIME_ARG)
TILEWORK_RUNTIME_ARGS(TW_RUNTIME_ARG)
TILEWORK_COMMON_ARGS(TW_COMMON_ARG)
TILEWORK_SEMAPHORES(TW_BOUND_SEMAPHORE)

#define TW_BOUND_BUFFER(name, index, produces, consumes) constexpr ::DFBBindingToken<> name{index};
#define TW_BOUND_TENSOR(name, first, word)                                     \
    using name##_t = ::tensor_accessor::TensorBindingToken<first, (word) * 4>; \
    constexpr name##_t name;
#define TW_BOUND_SEQUENCE(name, ...) constexpr auto name = ::std::make_tuple(__VA_ARGS__);
#define TW_BOUND_SCRATCHPAD(name, word, bytes, format) \
    constexpr ::ScratchpadBindingToken name{word, bytes, static_cast<::DataFormat>(format)};

#define TW_TOKEN_IF_NAMED(name, ...)  \
    if constexpr (TwName.is(#name)) { \
        return &(name);               \
    } else
#define TW_TOKEN_GETTER(LIST, Absent)                                           \
    template <::tilework::BindingName TwName>                                   \
    constexpr auto get_token_if_present() {                                     \
        LIST(TW_TOKEN_IF_NAMED) { return static_cast<const Absent*>(nullptr); } \
    }

namespace dfb {
TILEWORK_BUFFERS(TW_BOUND_BUFFER)
TW_TOKEN_GETTER(TILEWORK_BUFFERS, ::DFBBindingToken<>)
}  // namespace dfb

namespace tensor {
TILEWORK_TENSORS(TW_BOUND_TENSOR)
TILEWORK_TENSOR_SEQUENCES(TW_BOUND_SEQUENCE)
TW_TOKEN_GETTER(TILEWORK_TENSORS, ::tensor_accessor::NullTensorBindingToken)
}  // namespace tensor

namespace scratch {
TILEWORK_SCRATCHPADS(TW_BOUND_SCRATCHPAD)
TW_TOKEN_GETTER(TILEWORK_SCRATCHPADS, ::ScratchpadBindingToken)
}  // namespace scratch

TW_INLINE uint32_t get_vararg(uint32_t index) {
    return get_arg_val<uint32_t>(tilework::kVarargs.first_runtime + index);
}
TW_INLINE uint32_t get_common_vararg(uint32_t index) {
    return get_common_arg_val<uint32_t>(tilework::kVarargs.first_common + index);
}

constexpr uint32_t get_num_compile_time_varargs() { return tilework::kVarargs.compile_time_count; }
constexpr uint32_t get_compile_time_vararg(uint32_t index) {
    if (index >= get_num_compile_time_varargs()) {
        tilework::the_host_gave_too_few_compile_time_arguments();
    }
    return get_compile_time_arg_val(index);
}
template <uint32_t Index>
constexpr uint32_t get_compile_time_vararg() {
    static_assert(Index < get_num_compile_time_varargs(), "the host gave too few compile-time varargs");
    return get_compile_time_arg_val(Index);
}

#ifdef TILEWORK_ENTRY
TILEWORK_ENTRY
#endif
