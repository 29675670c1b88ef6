#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "tilework/observe/profile/encoding.hpp"
#include "tilework/observe/profile/spool.hpp"

namespace tilework {
class HostSite;
}

namespace tilework::profile {

/// Whether this process runs under `tilework profile`.
bool is_on();

/// Writes the process's records. Any thread may use it, and it never throws: if it cannot write, it says so once.
class Recorder {
public:
    Recorder();
    static Recorder& get();

    template <class T>
    Id add(const T& record) {
        const std::scoped_lock lock(mutex_);
        encode_record(record);
        return write();
    }

    /// Adds the record unless an equal one has been.
    template <class T>
    Id intern(const T& record) {
        const std::scoped_lock lock(mutex_);
        encode_record(record);
        const auto [entry, is_new] = interned_.try_emplace(bytes_);
        return is_new ? entry->second = write() : entry->second;
    }

    /// None for null.
    Id site(const HostSite* place);
    void add_finding(const record::Finding& finding);

    /// How many more spans the process may record, of whole kernels and of zones. Totals go on without them.
    std::atomic<int64_t> kernel_spans_left = 100'000;
    std::atomic<int64_t> zone_spans_left = 400'000;

private:
    template <class T>
    void encode_record(const T& record) {
        bytes_.assign(1, static_cast<char>(tag_of<T>()));
        encode(bytes_, record);
    }
    Id write();
    void give_up(const std::exception& error);

    std::recursive_mutex mutex_;
    std::optional<Spool> spool_;
    std::string bytes_;
    std::array<Id, std::variant_size_v<Record> + 1> written_{};
    std::unordered_map<std::string, Id> interned_;
    std::unordered_map<const HostSite*, Id> sites_;
    std::unordered_map<std::string, Id> findings_;
};

}  // namespace tilework::profile
