#include "tilework/base/temporary_folder.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "tilework/base/error.hpp"
#include "tilework/base/settings.hpp"

namespace tilework {

TemporaryFolder::TemporaryFolder(std::string_view prefix)
    : TemporaryFolder(environment_variable("TMPDIR").value_or("/tmp"), prefix, "temporary", "TMPDIR") {}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent, std::string_view prefix, std::string_view purpose,
                                 std::string_view variable) {
    std::string name = std::filesystem::absolute(parent / fmt::format("{}XXXXXX", prefix));
    TT_FATAL(mkdtemp(name.data()) != nullptr, "cannot write in the {} folder {}: {}. {} chooses another", purpose,
             parent.string(), std::strerror(errno), variable);
    path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace tilework
