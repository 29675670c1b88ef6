#include "tilework/base/text.hpp"
#include "tilework/tensix/core.hpp"
#include "tilework/tensix/kernel_image.hpp"

namespace tilework {
void Processor::fail_for_cb(uint32_t index) {
    fail("it uses circular buffer {}, which the program did not create on this core", index);
}

void Processor::wait_for_cb(uint32_t index, uint32_t pages, bool to_write) {
    const CircularBufferState& buffer = cbs_[index];
    wait_until([&] { return (to_write ? buffer.free() : buffer.filled()) >= pages; },
               [&] { return describe_wait(index, pages, to_write); },
               {to_write ? Awaited::Kind::Room : Awaited::Kind::Pages, index, pages});
    announce(to_write ? CbStep::Reserved : CbStep::Waited, index, pages);
}

bool Processor::peek(uint32_t index, uint32_t pages, bool to_write) {
    const bool has_them = (to_write ? cb(index).free() : cb(index).filled()) >= pages;
    if (has_them) {
        announce(to_write ? CbStep::Reserved : CbStep::Waited, index, pages);
    }
    return has_them;
}

std::string Processor::describe_wait(uint32_t index, uint32_t pages, bool to_write) const {
    const CircularBufferState& buffer = core_.cbs()[index];
    const std::string wanted =
        fmt::format("{} {} page(s) in {}, which has {} of {}", pages, to_write ? "free" : "filled",
                    title_of(buffer.spec), to_write ? buffer.free() : buffer.filled(), buffer.pages);
    const char* verb = to_write ? "pop" : "push";
    if (pages > buffer.pages) {
        return wanted + ": the buffer is too small";
    }
    const auto state_of = [](const Processor& other) {
        return fmt::format("{} {}", other.image().name(), other.finished() ? "has finished" : "is waiting too");
    };
    if (const Processor* other = to_write ? buffer.consumer : buffer.producer) {
        return fmt::format("{}. Its {} should {} them, but {}, after {} page(s)", wanted,
                           to_write ? "consumer" : "producer", verb, state_of(*other),
                           to_write ? buffer.popped : buffer.pushed);
    }
    std::vector<std::string> others;
    for (const auto& other : core_.processors()) {
        if (other.get() != this) {
            others.push_back(state_of(*other));
        }
    }
    return fmt::format("{}. Another kernel on this core should {} them, but none has begun to: {}", wanted, verb,
                       others.empty() ? "there is no other" : join(others));
}

}  // namespace tilework

void tw_cb_reserve_back(uint32_t cb, uint32_t pages) { TILEWORK_CALLER.reserve_back(cb, pages); }
void tw_cb_push_back(uint32_t cb, uint32_t pages) { TILEWORK_CALLER.push_back(cb, pages); }
void tw_cb_wait_front(uint32_t cb, uint32_t pages) { TILEWORK_CALLER.wait_front(cb, pages); }
void tw_cb_pop_front(uint32_t cb, uint32_t pages) { TILEWORK_CALLER.pop_front(cb, pages); }

uint32_t tw_peek_cb_filled(uint32_t cb, uint32_t pages) { return TILEWORK_CALLER.peek(cb, pages, false) ? 1 : 0; }
uint32_t tw_peek_cb_free(uint32_t cb, uint32_t pages) { return TILEWORK_CALLER.peek(cb, pages, true) ? 1 : 0; }
