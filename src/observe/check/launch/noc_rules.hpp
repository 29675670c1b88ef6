#pragma once

#include <map>

#include "tilework/observe/check/launch/reporter.hpp"
#include "tilework/tensix/chip.hpp"

namespace tilework::check {

/// The NoC's own rules, which hold whatever memory a transfer reaches.
class NocRules {
public:
    explicit NocRules(Reporter& reporter) : reporter_(reporter) {}

    void check(const Actor& actor, const void* site, const Transfer& transfer, const Chip& chip);
    /// After the last kernel has returned.
    void finish();

private:
    struct Link {
        const void* site;
        uint64_t rectangle;
    };

    void check_packet(const Actor& actor, const void* site, const Transfer& transfer, const ChipSpec& chip);
    void check_corners(const Actor& actor, const void* site, const Transfer& transfer, const Chip& chip);
    void check_link(const Actor& actor, const void* site, const Transfer& transfer);
    void complain(const Actor& actor, const void* site, std::string message, std::string_view fix,
                  const void* link = nullptr);

    Reporter& reporter_;
    std::map<std::pair<const Actor*, uint32_t>, Link> open_links_;  // by NoC
};

}  // namespace tilework::check
