#include "tilework/observe/profile/recorder.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "tilework/base/launcher.hpp"
#include "tilework/base/process.hpp"
#include "tilework/base/settings.hpp"
#include "tilework/jit/host_site.hpp"

namespace tilework::profile {
namespace {

const std::optional<std::string>& spool_folder() {
    // Never destroyed, since devices may close during exit.
    static const auto* const folder = new std::optional(environment_variable(kSpoolVariable));
    return *folder;
}

}  // namespace

bool is_on() { return spool_folder().has_value(); }

Recorder& Recorder::get() { return per_process<Recorder>(); }

Recorder::Recorder() {
    try {
        spool_.emplace(spool_folder().value_or(""));
    } catch (const std::exception& error) {
        give_up(error);
    }
    add(record::Process{static_cast<uint32_t>(getpid()), program_invocation_short_name, launched_rank()});
}

Id Recorder::write() {
    const Id id = written_[static_cast<uint8_t>(bytes_.front())]++;
    try {
        if (spool_) {
            spool_->append(bytes_);
        }
    } catch (const std::exception& error) {
        give_up(error);
    }
    return id;
}

void Recorder::give_up(const std::exception& error) {
    const std::string reason(message_of(error));
    std::fputs(fmt::format("tilework: process {} goes on without a profile: {}\n", getpid(), reason).c_str(), stderr);
    if (spool_) {
        encode_record(record::CutShort{reason});
        spool_->append_last(bytes_);
        spool_.reset();
    }
}

Id Recorder::site(const HostSite* place) {
    if (place == nullptr) {
        return kNone;
    }
    {
        const std::scoped_lock lock(mutex_);
        if (const auto known = sites_.find(place); known != sites_.end()) {
            return known->second;
        }
    }
    record::Site site{};
    for (const CompiledCall& call : place->calls()) {
        site.calls.push_back({call.object, call.address});
    }
    if (site.calls.empty()) {
        const SourceLine line = place->line();
        site = {line.file, line.line, {}};
    }
    const std::scoped_lock lock(mutex_);
    return sites_[place] = intern(site);
}

void Recorder::add_finding(const record::Finding& finding) {
    const std::scoped_lock lock(mutex_);
    if (const auto [entry, is_new] = findings_.try_emplace(finding.identity); is_new) {
        entry->second = add(finding);
    } else {
        add(record::FoundAgain{entry->second, finding.count});
    }
}

}  // namespace tilework::profile
