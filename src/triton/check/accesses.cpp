#include "tilework/triton/check/accesses.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "tilework/triton/run/unwritten.hpp"

namespace tilework::triton::checks {
namespace {

unsigned char* bytes_at(uint64_t address) { return std::bit_cast<unsigned char*>(address); }

bool is_within(const TwBounds& bounds, uint64_t address, uint64_t bytes) {
    return address >= bounds.begin && address < bounds.end && bounds.end - address >= bytes;
}

/// One lane is not worth a call.
[[gnu::always_inline]] inline void copy_bytes(unsigned char* to, const unsigned char* from, uint64_t bytes) {
    switch (bytes) {
        case 2: std::memcpy(to, from, 2); break;
        case 4: std::memcpy(to, from, 4); break;
        case 8: std::memcpy(to, from, 8); break;
        default: std::memcpy(to, from, bytes);
    }
}

const Type& pointee_of(const Site& site) { return site.op->operands[0]->type.element().pointee(); }

/// As adding does, and swapping does not.
bool uses_old_value(const Operation& atomic) {
    return atomic.kind != OpKind::AtomicStore &&
           atomic.integer("atomic_rmw_op") != static_cast<int64_t>(AtomicOp::Exchange);
}

}  // namespace

Accesses::Accesses(std::span<const Site> sites, const Launch& launch, bool follows_unwritten, Races& races,
                   Reports& reports)
    : sites_(sites), races_(races), reports_(reports) {
    const std::vector<unsigned char> is_steady = steady_arguments(launch.parameters, launch.arguments);
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
        const auto* pointer = std::get_if<Pointer>(&launch.arguments[i]);
        const Memory& memory = pointer != nullptr
                                   ? memories_.emplace_back(launch.parameters[i].name, *pointer, is_steady[i] != 0)
                                   : memories_.emplace_back();
        const bool is_plain = memory.is_steady && !memory.has_gaps() && !(follows_unwritten && memory.began_empty);
        plain_.push_back(is_plain ? TwBounds{memory.extent.begin, memory.extent.end} : TwBounds{});
    }
}

bool Accesses::perform(const TwAccess& access) {
    access_ = &access;
    site_ = &sites_[access.site];
    first_.reset();
    has_marks_ = false;
    if (access.unwritten != nullptr) {
        std::memset(access.unwritten, 0, access.lanes);
    }
    races_.begin_access(access.site, access.phase);
    if (access.rows == nullptr) {
        by_addresses();
    } else if (site_->writes || site_->polls || access.is_on != nullptr || !copy_plain_rows()) {
        by_rows();
    }
    if (site_->bytes == 1 && site_->op->kind == OpKind::Load && pointee_of(*site_).bits() == 1) {
        std::ranges::replace_if(
            std::span(access.values, access.lanes), [](unsigned char value) { return value != 0; }, 1);
    }
    return has_marks_;
}

bool Accesses::copy_plain_rows() {
    const TwBounds bounds = plain_[access_->origin];
    const uint64_t bytes = site_->bytes;
    const uint32_t row_lanes = access_->row_lanes;
    unsigned char* values = access_->values;
    bool has_lanes_off = false;
    for (const TwRow& row : std::span(access_->rows, access_->lanes / row_lanes)) {
        has_lanes_off |= row.end - row.begin != row_lanes;
        if (row.begin < row.end) {
            const uint64_t address = row.first + row.begin * bytes;
            const uint64_t length = (row.end - row.begin) * bytes;
            if (row.step != bytes || !is_within(bounds, address, length)) {
                return false;
            }
            std::memcpy(values + row.begin * bytes, bytes_at(address), length);
        }
        values += row_lanes * bytes;
    }
    has_marks_ = has_lanes_off;
    return true;
}

void Accesses::by_rows() {
    const TwAccess& access = *access_;
    for (uint32_t start = 0; start < access.lanes; start += access.row_lanes) {
        const TwRow& row = access.rows[start / access.row_lanes];
        has_marks_ |= row.end - row.begin != access.row_lanes;
        for (uint32_t begin = row.begin, end = row.end; begin < row.end; begin = end) {
            if (access.is_on != nullptr) {
                const unsigned char* const is_on = access.is_on + start;
                begin = std::find(is_on + begin, is_on + row.end, 1) - is_on;
                end = std::find(is_on + begin, is_on + row.end, 0) - is_on;
                has_marks_ |= end - begin != access.row_lanes;
            }
            if (begin < end) {
                visit({start + begin, end - begin, row.first + begin * row.step, access.origin}, row.step);
            }
        }
    }
}

void Accesses::by_addresses() {
    const TwAccess access = *access_;
    const uint64_t bytes = site_->bytes;
    const auto is_on = [&](uint32_t lane) { return access.is_on == nullptr || access.is_on[lane] != 0; };
    const bool is_one_by_one = site_->is_atomic || access.origins != nullptr || access.exact != nullptr;
    const TwBounds plain = is_one_by_one || site_->writes || site_->polls ? TwBounds{} : plain_[access.origin];
    for (uint32_t lane = 0, count = 1; lane < access.lanes; lane += count) {
        count = 1;
        const uint64_t address = access.addresses[lane];
        if (!is_on(lane)) {
            has_marks_ = true;
        } else if (is_within(plain, address, bytes)) {
            copy_bytes(access.values + lane * bytes, bytes_at(address), bytes);
        } else {
            while (!is_one_by_one && lane + count < access.lanes && is_on(lane + count) &&
                   access.addresses[lane + count] == address + count * bytes) {
                ++count;
            }
            visit({lane, count, address, access.origins != nullptr ? access.origins[lane] : access.origin}, bytes);
        }
    }
}

void Accesses::visit(Lanes lanes, uint64_t step) {
    first_ = first_.value_or(lanes);
    const uint64_t bytes = site_->bytes;
    if (lanes.count > 1 && step == bytes && memories_[lanes.origin].holds(lanes.address, lanes.count * bytes)) {
        visit_run(lanes);
        return;
    }
    const Memory& memory = memories_[lanes.origin];
    const TwBounds plain =
        site_->writes || site_->is_atomic || access_->exact != nullptr ? TwBounds{} : plain_[lanes.origin];
    for (const uint32_t end = lanes.first + lanes.count; lanes.first < end; ++lanes.first, lanes.address += step) {
        const uint32_t lane = lanes.first;
        if (is_within(plain, lanes.address, bytes)) {
            copy_bytes(value_of(lane), bytes_at(lanes.address), bytes);
            continue;
        }
        const bool is_inside = memory.holds(lanes.address, bytes);
        if (access_->exact != nullptr && access_->exact[lane] != lanes.address) {
            reports_.overflow(touch_at(lane, lanes.address, lanes.origin), access_->exact[lane],
                              access_->overflows != nullptr ? access_->overflows[lane] : 0);
        } else if (!is_inside) {
            reports_.stray(touch_at(lane, lanes.address, lanes.origin), memories_);
        }
        // A gap is the program's own memory, so it gets what a GPU would give it.
        if (memory.spans(lanes.address, bytes)) {
            visit_run({lane, 1, lanes.address, lanes.origin});
        } else if (site_->is_atomic) {
            spare_ = {};
            access_->addresses[lane] = std::bit_cast<uint64_t>(spare_.data());
        } else if (!site_->writes) {
            std::memset(value_of(lane), 0, bytes);
        }
    }
}

void Accesses::visit_run(const Lanes& lanes) {
    const Memory& memory = memories_[lanes.origin];
    if (!memory.is_steady) {
        check_order(lanes);
    }
    if (memory.began_empty) {
        note_unwritten(lanes);
    }
    if (const uint64_t bytes = uint64_t{lanes.count} * site_->bytes; !site_->is_atomic) {
        site_->writes ? copy_bytes(bytes_at(lanes.address), value_of(lanes.first), bytes)
                      : copy_bytes(value_of(lanes.first), bytes_at(lanes.address), bytes);
    }
}

void Accesses::check_order(const Lanes& lanes) {
    const uint64_t bytes = site_->bytes;
    races_.touch(lanes.address, lanes.count * bytes, lanes.first, [&](const Races::Conflict& conflict) {
        uint64_t offset = conflict.address - lanes.address;
        // Many kernels store one value several times, which gives the same in any order.
        if (site_->writes && !site_->is_atomic) {
            const unsigned char* const old = bytes_at(conflict.address);
            if (std::memcmp(old, value_of(lanes.first) + offset, conflict.bytes) == 0) {
                return;
            }
            offset += std::mismatch(old, old + conflict.bytes, value_of(lanes.first) + offset).first - old;
        }
        const Touch touch =
            touch_at(lanes.first + offset / bytes, lanes.address + offset / bytes * bytes, lanes.origin);
        const Site& other = sites_[conflict.earlier.site];
        switch (conflict.between) {
            using enum Races::Conflict::Between;
            case Programs: reports_.race(touch, other, races_.program_of(conflict.earlier)); break;
            case Warps: reports_.missing_barrier(touch, other); break;
            case LanesOfOneStore:
                reports_.stored_twice(touch, row_major(races_.lane_of(conflict.earlier, touch.address)));
                break;
        }
    });
}

void Accesses::note_unwritten(const Lanes& lanes) {
    if (site_->is_atomic && is_unwritten(lanes.address, pointee_of(*site_)) && uses_old_value(*site_->op)) {
        reports_.unwritten_update(touch_at(lanes.first, lanes.address, lanes.origin));
    }
    const uint64_t bytes = site_->bytes;
    if (access_->unwritten == nullptr ||
        (lanes.count * bytes >= 8 &&
         !has_unwritten({lanes.address, lanes.address + lanes.count * bytes}, pointee_of(*site_)))) {
        return;
    }
    for (uint32_t i = 0; i < lanes.count; ++i) {
        if (is_unwritten(lanes.address + i * bytes, pointee_of(*site_))) {
            access_->unwritten[lanes.first + i] = 1;
            has_marks_ = true;
        }
    }
}

uint64_t Accesses::row_major(uint64_t lane) const {
    if (access_->is_turned == 0) {
        return lane;
    }
    const uint64_t rows = access_->row_lanes;
    const uint64_t columns = site_->op->operands[0]->type.shape().back();
    const uint64_t within = lane % (rows * columns);
    return lane - within + within % rows * columns + within / rows;
}

Touch Accesses::touch_at(uint64_t lane, uint64_t address, uint32_t origin) const {
    return {site_, row_major(lane), &memories_[origin], address};
}

Touch Accesses::first_touch() const {
    return first_ ? touch_at(first_->first, first_->address, first_->origin) : Touch{};
}

}  // namespace tilework::triton::checks
