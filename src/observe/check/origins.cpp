#include "tilework/observe/check/origins.hpp"

#include <deque>
#include <map>
#include <mutex>
#include <tuple>

#include "tilework/base/process.hpp"

namespace tilework::check {
namespace {

struct Stories {
    std::mutex mutex;
    std::deque<OriginStory> all{1};
    std::map<std::tuple<std::string, const HostSite*, const void*>, Origin> numbers;
};

template <class Use>
auto with_story(Origin origin, const Use& use) {
    auto& stories = per_process<Stories>();
    const std::scoped_lock lock(stories.mutex);
    return use(stories.all[origin]);
}

}  // namespace

Place place_of(const KernelSite& site) {
    const SourceLine line = site.image->source_line(site.call, true);
    return place_in(line.file, line.line, line.file == Toolchain::kTextFile ? site.image->text() : "");
}

Place place_of(const HostSite* site) {
    const SourceLine line = site != nullptr ? site->line() : SourceLine{};
    return place_in(line.file, line.line);
}

std::string_view OriginStory::fate(bool of_several) const {
    switch (kind) {
        case Kind::TraceOverwrite: return "a trace has overwritten";
        case Kind::Race: return "another mesh has overwritten";
        default: return of_several ? "were never written" : "was never written";
    }
}

std::string_view OriginStory::fix_or(std::string_view if_never_written) const {
    switch (kind) {
        case Kind::TraceOverwrite: return "read or copy one trace's outputs before replaying another";
        case Kind::Race: return "keep tensors on only one of the meshes that share a chip: each allocates as if alone";
        default: return if_never_written;
    }
}

Origin origin_for(OriginStory story) {
    auto& stories = per_process<Stories>();
    const std::scoped_lock lock(stories.mutex);
    const auto [found, is_new] = stories.numbers.try_emplace({story.message, story.host_site, story.kernel_site.call},
                                                             static_cast<Origin>(stories.all.size()));
    if (is_new) {
        stories.all.push_back(std::move(story));
    }
    return found->second;
}

OriginStory story_of(Origin origin) {
    return with_story(origin, [](const OriginStory& story) { return story; });
}

void note_read(Origin origin, const KernelSite& site) {
    with_story(origin, [&](OriginStory& story) { story.first_read = site; });
}

std::vector<Note> notes_on(const OriginStory& story) {
    std::vector<Note> notes{
        {story.message, story.kernel_site.image ? place_of(story.kernel_site) : place_of(story.host_site)}};
    if (story.first_read.image) {
        notes.push_back({"a kernel read those bytes here", place_of(story.first_read)});
    }
    return notes;
}

}  // namespace tilework::check
