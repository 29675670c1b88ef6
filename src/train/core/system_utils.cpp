#include "tilework/train/core/system_utils.hpp"

#include <boost/core/demangle.hpp>

namespace ttml::core {

std::string demangle(const char* name) { return boost::core::demangle(name); }

}  // namespace ttml::core
