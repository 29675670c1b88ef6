#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "tilework/base/api.hpp"
#include "tilework/base/strong_type.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal::distributed::multihost {

using Rank = ttsl::StrongType<int, struct RankTag>;
using Size = ttsl::StrongType<int, struct SizeTag>;
using Tag = ttsl::StrongType<int, struct TagTag>;
using Color = ttsl::StrongType<int, struct ColorTag>;
using Key = ttsl::StrongType<int, struct KeyTag>;
using DistributedContextId = ttsl::StrongType<int, struct DistributedContextIdTag>;

enum class ReduceOp : uint8_t { SUM, MAX, MIN, PROD, LAND, LOR, BAND, BOR };

#define TILEWORK_REDUCIBLE_TYPES(ROW)       \
    ROW(INT8, int8_t)                       \
    ROW(UINT8, uint8_t)                     \
    ROW(INT16, int16_t)                     \
    ROW(UINT16, uint16_t)                   \
    ROW(INT32, int32_t)                     \
    ROW(UINT32, uint32_t)                   \
    ROW(INT64, int64_t)                     \
    ROW(UINT64, uint64_t)                   \
    ROW(FLOAT32, float)                     \
    ROW(FLOAT64, double)                    \
    ROW(BOOL, bool)                         \
    ROW(BYTE, std::byte)                    \
    ROW(COMPLEX_FLOAT, std::complex<float>) \
    ROW(COMPLEX_DOUBLE, std::complex<double>)

#define TILEWORK_ROW(NAME, Type) NAME,
enum class DType : uint8_t { TILEWORK_REDUCIBLE_TYPES(TILEWORK_ROW) };
#undef TILEWORK_ROW

template <class T>
struct dtype_of;
#define TILEWORK_ROW(NAME, Type) \
    template <>                  \
    struct dtype_of<Type> : std::integral_constant<DType, DType::NAME> {};
TILEWORK_REDUCIBLE_TYPES(TILEWORK_ROW)
#undef TILEWORK_ROW

template <class T>
inline constexpr DType dtype_of_v = dtype_of<T>::value;
template <class T>
inline constexpr bool is_supported_dtype_v = requires { dtype_of<T>::value; };

/// Communication failed. A wrong argument is a std::runtime_error instead.
class DistributedException : public std::exception {
public:
    virtual Rank rank() const noexcept = 0;
    virtual int error_code() const noexcept = 0;
    virtual const std::string& message() const noexcept = 0;
    virtual const std::string& error_string() const noexcept = 0;
    const char* what() const noexcept override { return message().c_str(); }
};

struct Status {
    Rank source{};
    Tag tag{};
    int count = 0;  // bytes
};

/// A transfer under way, whose buffer must outlive it. Dropping a receive cancels it.
class Request {
public:
    virtual ~Request() = default;
    [[nodiscard]] virtual Status wait() = 0;
    [[nodiscard]] virtual std::optional<Status> test() = 0;
    virtual void cancel() = 0;
    [[nodiscard]] virtual bool active() const = 0;
};

class DistributedContext;
using RequestPtr = std::shared_ptr<Request>;
using ContextPtr = std::shared_ptr<DistributedContext>;

/// A group of processes. Every rank makes the same collective calls in the same order. Reductions go through the ranks
/// in order, so their results are the same on every rank and every run. Waiting for a rank that has exited throws.
class DistributedContext {
public:
    using Bytes = ttsl::Span<std::byte>;
    static constexpr int SPLIT_COLOR_UNDEFINED = -1;

    /// Joins the processes that a launcher started; without one there is one rank. Later calls do nothing.
    static void create(int argc, char** argv);
    static bool is_initialized();
    /// Calls `create` if need be.
    static const ContextPtr& get_current_world();
    /// Every rank of the job, whichever part of it this one is in.
    static const ContextPtr& get_world_context();
    static void set_current_world(const ContextPtr& ctx);

    virtual ~DistributedContext() = default;

    DistributedContextId id() const { return id_; }
    [[nodiscard]] virtual Rank rank() const = 0;
    [[nodiscard]] virtual Size size() const = 0;

    virtual void send(Bytes buffer, Rank dest, Tag tag) const = 0;
    /// Returns only when `dest` has begun to receive.
    virtual void ssend(Bytes buffer, Rank dest, Tag tag) const = 0;
    virtual void recv(Bytes buffer, Rank source, Tag tag) const = 0;
    [[nodiscard]] virtual RequestPtr isend(Bytes buffer, Rank dest, Tag tag) const = 0;
    [[nodiscard]] virtual RequestPtr irecv(Bytes buffer, Rank source, Tag tag) const = 0;
    /// Waits for a message, and gives its size without receiving it.
    virtual size_t snoop_incoming_msg_size(Rank source, Tag tag) const = 0;

    virtual void barrier() const = 0;
    virtual void broadcast(Bytes buffer, Rank root) const = 0;
    virtual void gather(Bytes send_buf, Bytes recv_buf, Rank root) const = 0;
    virtual void scatter(Bytes send_buf, Bytes recv_buf, Rank root) const = 0;
    virtual void all_gather(Bytes send_buf, Bytes recv_buf) const = 0;
    virtual void all_to_all(Bytes send_buf, Bytes recv_buf) const = 0;

    // A reduction's two buffers may be the same.
    virtual void all_reduce(Bytes send_buf, Bytes recv_buf, ReduceOp op, DType dtype) const = 0;
    virtual void reduce(Bytes send_buf, Bytes recv_buf, ReduceOp op, DType dtype, Rank root) const = 0;
    virtual void reduce_scatter(Bytes send_buf, Bytes recv_buf, ReduceOp op, DType dtype) const = 0;
    virtual void scan(Bytes send_buf, Bytes recv_buf, ReduceOp op, DType dtype) const = 0;

    template <class T>
    void all_reduce(ttsl::Span<T> send_buf, ttsl::Span<T> recv_buf, ReduceOp op) const {
        all_reduce(std::as_writable_bytes(send_buf), std::as_writable_bytes(recv_buf), op, dtype_of_v<T>);
    }
    template <class T>
    void reduce(ttsl::Span<T> send_buf, ttsl::Span<T> recv_buf, ReduceOp op, Rank root) const {
        reduce(std::as_writable_bytes(send_buf), std::as_writable_bytes(recv_buf), op, dtype_of_v<T>, root);
    }
    template <class T>
    void reduce_scatter(ttsl::Span<T> send_buf, ttsl::Span<T> recv_buf, ReduceOp op) const {
        reduce_scatter(std::as_writable_bytes(send_buf), std::as_writable_bytes(recv_buf), op, dtype_of_v<T>);
    }
    template <class T>
    void scan(ttsl::Span<T> send_buf, ttsl::Span<T> recv_buf, ReduceOp op) const {
        scan(std::as_writable_bytes(send_buf), std::as_writable_bytes(recv_buf), op, dtype_of_v<T>);
    }

    [[nodiscard]] virtual ContextPtr duplicate() const = 0;
    /// The ranks of the caller's colour, ordered by key and then by rank; null for SPLIT_COLOR_UNDEFINED.
    [[nodiscard]] virtual ContextPtr split(Color color, Key key) const = 0;
    /// Only the listed ranks need call it; any other gets null.
    [[nodiscard]] virtual ContextPtr create_sub_context(ttsl::Span<int> ranks) const = 0;
    /// A rank that is not in `other_ctx` becomes negative.
    virtual void translate_ranks_to_other_ctx(ttsl::Span<int> ranks, const ContextPtr& other_ctx,
                                              ttsl::Span<int> translated_ranks) const = 0;

    /// Ends every rank.
    virtual void abort(int error_code) const = 0;
    [[nodiscard]] virtual bool supports_fault_tolerance() const = 0;
    virtual void revoke_and_shrink() = 0;
    [[nodiscard]] virtual bool is_revoked() = 0;

protected:
    static DistributedContextId generate_unique_id();

private:
    DistributedContextId id_ = generate_unique_id();
};

}  // namespace tt::tt_metal::distributed::multihost

namespace tilework {
namespace multihost = tt::tt_metal::distributed::multihost;
}

#pragma GCC visibility pop
