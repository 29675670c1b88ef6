#pragma once

#include "tilework/observe/profile/report/run.hpp"

// How the parts of a run are put in words.

namespace tilework::profile {

/// A JSON string. What is not UTF-8 becomes U+FFFD.
std::string json_string(const std::string& text);
std::string as_utf8(const std::string& text);

/// As a shell would need it.
std::string command_line(const Outcome& outcome);
std::string ending_of(const Outcome& outcome);

std::string name_of(const Lane& lane);
std::string name_of(const record::Process& process);
/// "file:line", or nothing.
std::string place_of(const Run& run, Id line);

/// Upstream's DataType, such as BFLOAT16.
std::string dtype_name(DataFormat format);
const char* buffer_type_name(BufferType type);
/// Upstream's TensorMemoryLayout.
const char* memory_layout_name(const record::Spread& spread);
const char* processor_name(const record::Kernel& kernel);

/// Such as "[32, 64] bf16 L1". Tiles, interleaving and DRAM go without saying.
std::string summary_of(const Spec& spec);
/// Its inputs, an arrow and its outputs; or else what else tells it from its kin.
std::string shapes_of(const Run& run, const Op& op);

}  // namespace tilework::profile
