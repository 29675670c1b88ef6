#pragma once

#include <memory>

#include "tilework/jit/host_site.hpp"
#include "tilework/observe/check/finding.hpp"
#include "tilework/tensix/kernel_image.hpp"
#include "tilework/tensix/listener.hpp"

namespace tilework::check {

/// A call in a kernel, by its return address.
struct KernelSite {
    std::shared_ptr<const KernelImage> image;
    const void* call = nullptr;
};

// These are slow the first time for each site.
Place place_of(const KernelSite& site);
Place place_of(const HostSite* site);

/// The story of some never-written bytes.
struct OriginStory {
    std::string message;
    const HostSite* host_site = nullptr;
    KernelSite kernel_site{};
    Kind kind = Kind::UninitializedRead;
    KernelSite first_read{};

    /// Ends "a value that ...", or "values that ...".
    std::string_view fate(bool of_several) const;
    std::string_view fix_or(std::string_view if_never_written) const;
};

/// Equal stories get the same number, so there are only as many as the program has places and shapes.
Origin origin_for(OriginStory story);
OriginStory story_of(Origin origin);
void note_read(Origin origin, const KernelSite& site);

/// The notes that say where the bytes came from.
std::vector<Note> notes_on(const OriginStory& story);

}  // namespace tilework::check
