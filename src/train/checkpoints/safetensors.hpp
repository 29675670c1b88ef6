#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include "tilework/tensor/host_array.hpp"

// The safetensors format: the length of a JSON header, the header, and then each array's bytes.

namespace tilework {

/// Dense and row-major.
struct StoredArray {
    Element element;
    Shape shape;
    std::vector<std::byte> bytes;
};

struct Safetensors {
    std::map<std::string, StoredArray> arrays;
    std::map<std::string, std::string> metadata;
};

/// Such as "BF16".
std::string_view stored_name_of(Element element);
size_t stored_size_of(Element element);

/// Replaces the file in one step.
void write_safetensors(const std::filesystem::path& file, const Safetensors& contents);

/// An open file, whose arrays are read as they are needed. Its errors give the cause but not the file's name.
class SafetensorsFile {
public:
    struct Array {
        Element element;
        Shape shape;
        uint64_t start;  // in the file
        uint64_t size;
    };

    /// Throws unless the header accounts for the whole file.
    explicit SafetensorsFile(const std::filesystem::path& file);

    /// Fills `to`, from `offset` bytes into the array.
    void read(const Array& array, uint64_t offset, std::span<std::byte> to) const;

    std::map<std::string, Array> arrays;
    std::map<std::string, std::string> metadata;

private:
    void read_bytes(uint64_t offset, void* to, size_t count) const;
    void list_arrays(const std::string& header, uint64_t start, uint64_t available);

    mutable std::ifstream in_;
};

}  // namespace tilework
