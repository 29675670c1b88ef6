#include "tilework/observe/check/host/borrowed.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include "tilework/observe/check/session.hpp"

namespace tilework::check {
namespace {

/// The heap reuses smaller blocks without a trace.
constexpr size_t kSmallestFollowed = 1040;
constexpr std::byte kGarbage{0x47};

/// Empty if the memory has been unmapped.
std::vector<std::byte> peek(const void* address, size_t size) {
    std::vector<std::byte> bytes(size);
    const iovec to{bytes.data(), size};
    const iovec from{const_cast<void*>(address), size};
    bytes.resize(std::cmp_equal(process_vm_readv(getpid(), &to, 1, &from, 1, 0), size) ? size : 0);
    return bytes;
}

uint64_t peek_word(const void* address) {
    uint64_t word = 0;
    std::ranges::copy(peek(address, sizeof(word)), reinterpret_cast<std::byte*>(&word));
    return word;
}

/// Programs let a write's vector go at once, and upstream has copied it by then, so only a live one is compared. It is
/// live while it points at its block, and glibc's words around the block still give its size and say that it is in use.
std::array<uint64_t, 3> marks_of_life(const HostMemory& memory) {
    const std::byte* header = memory.bytes.data() - sizeof(uint64_t);
    const uint64_t size = peek_word(header) & ~uint64_t{7};
    return {peek_word(memory.vector), size, peek_word(header + size) & 1};
}

bool share_bytes(std::span<const std::byte> a, std::span<const std::byte> b) {
    return std::less()(a.data(), b.data() + b.size()) && std::less()(b.data(), a.data() + a.size());
}

/// Calls `end` for each loan that passes the test, and forgets it.
template <class Loans, class Test, class End>
void end_loans(Loans& loans, const Test& test, const End& end) {
    for (auto loan = loans.begin(); loan != loans.end();) {
        if (test(*loan)) {
            end(*loan);
            loan = loans.erase(loan);
        } else {
            ++loan;
        }
    }
}

void report_early(std::string message, const Ticket& ticket, std::string_view note) {
    Session::get().report({.kind = Kind::Race,
                           .message = std::move(message),
                           .place = place_of(ticket.site),
                           .related = {{std::string(note), place_of(HostSite::here())}},
                           .fix = "make the transfer block, or first wait for it with Finish or an event"});
}

}  // namespace

void BorrowedMemory::check_source(const Loan& write) {
    if (marks_of_life(write.memory) == write.marks &&
        peek(write.memory.bytes.data(), write.bytes.size()) != write.bytes) {
        report_early(
            fmt::format("{} does not block, and its source is changed before the host has waited for it", write.label),
            write.ticket, "by here it has changed, or has been freed and taken by another vector");
    }
}

void BorrowedMemory::hand_over(const Loan& read) {
    if (peek(read.memory.bytes.data(), read.bytes.size()) == std::vector(read.bytes.size(), kGarbage)) {
        std::ranges::copy(read.bytes, read.memory.bytes.begin());
        return;
    }
    report_early(fmt::format("{} does not block, and its destination is changed or freed before the host has waited "
                             "for it",
                             read.label),
                 read.ticket, "the host waits here");
}

void BorrowedMemory::enqueued(const Command& command) {
    const std::optional<HostMemory> memory = command.host_memory();
    if (!memory) {
        return;
    }
    const bool writes = command.kind() == Command::Kind::HostWrite;
    const auto is_shared = [&](const Loan& loan) { return share_bytes(loan.memory.bytes, memory->bytes); };
    end_loans(reads_, is_shared, [&](const Loan& read) {
        if (writes) {
            report_early(fmt::format("{} does not block, and what it reads is used before the host has waited for it",
                                     read.label),
                         read.ticket, fmt::format("{} sends it on here", command.label()));
            hand_over(read);
        }
    });
    if (!writes) {
        end_loans(writes_, is_shared, check_source);
    } else if (!command.ticket.is_awaited && memory->vector != nullptr && memory->bytes.size() >= kSmallestFollowed) {
        writes_.push_back({command.ticket,
                           std::string(command.label()),
                           *memory,
                           {memory->bytes.begin(), memory->bytes.end()},
                           marks_of_life(*memory)});
    }
}

void BorrowedMemory::finished(const Command& command) {
    const std::optional<HostMemory> memory = command.host_memory();
    // Where a sandbox forbids `peek`, the bytes could not be handed over safely.
    if (memory && command.kind() == Command::Kind::HostRead && !command.ticket.is_awaited) {
        if (std::vector<std::byte> bytes = peek(memory->bytes.data(), memory->bytes.size()); !bytes.empty()) {
            reads_.push_back({command.ticket, std::string(command.label()), *memory, std::move(bytes)});
            std::ranges::fill(memory->bytes, kGarbage);
        }
    }
}

void BorrowedMemory::host_has_seen(const QueueClock& clock) {
    const auto is_over = [&](const Loan& loan) { return loan.ticket.is_over_for(clock); };
    end_loans(writes_, is_over, check_source);
    end_loans(reads_, is_over, hand_over);
}

void BorrowedMemory::device_closes() {
    writes_.clear();
    for (const Loan& read : std::exchange(reads_, {})) {
        report_early(fmt::format("{} does not block, and the host never waits for it", read.label), read.ticket,
                     "the device is closed here");
        hand_over(read);
    }
}

}  // namespace tilework::check
