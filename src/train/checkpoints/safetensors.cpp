#include "tilework/train/checkpoints/safetensors.hpp"

#include <cstring>
#include <nlohmann/json.hpp>

#include "tilework/base/atomic_file.hpp"
#include "tilework/base/dry_run.hpp"
#include "tilework/base/math.hpp"

namespace tilework {
namespace {

static_assert(std::endian::native == std::endian::little);

struct StoredType {
    Element element;
    std::string_view name;
    size_t size;
};
constexpr std::array<StoredType, 13> kStoredTypes{{{Element::Bool, "BOOL", 1},
                                                   {Element::UInt8, "U8", 1},
                                                   {Element::Int8, "I8", 1},
                                                   {Element::UInt16, "U16", 2},
                                                   {Element::Int16, "I16", 2},
                                                   {Element::UInt32, "U32", 4},
                                                   {Element::Int32, "I32", 4},
                                                   {Element::UInt64, "U64", 8},
                                                   {Element::Int64, "I64", 8},
                                                   {Element::Float16, "F16", 2},
                                                   {Element::Bfloat16, "BF16", 2},
                                                   {Element::Float32, "F32", 4},
                                                   {Element::Float64, "F64", 8}}};

constexpr const char* kMetadata = "__metadata__";
constexpr uint64_t kLongestHeader = 100'000'000;  // the format's limit

}  // namespace

void SafetensorsFile::read(const Array& array, uint64_t offset, std::span<std::byte> to) const {
    read_bytes(array.start + offset, to.data(), to.size());
}

void SafetensorsFile::read_bytes(uint64_t offset, void* to, size_t count) const {
    in_.seekg(static_cast<std::streamoff>(offset)).read(static_cast<char*>(to), static_cast<std::streamsize>(count));
    TT_FATAL(in_.good(), "it cannot be read: {}", in_.eof() ? "it has become shorter" : std::strerror(errno));
}

void SafetensorsFile::list_arrays(const std::string& header, uint64_t start, uint64_t available) {
    uint64_t unused = available;
    const nlohmann::json entries = nlohmann::json::parse(header);
    for (const auto& [name, entry] : entries.items()) {
        if (name == kMetadata) {
            entry.get_to(metadata);
            continue;
        }
        const auto* type = std::ranges::find(kStoredTypes, entry.at("dtype").get<std::string>(), &StoredType::name);
        TT_FATAL(type != kStoredTypes.end(), "'{}' has the unknown dtype {}", name,
                 entry.at("dtype").get<std::string>());
        const Shape shape(entry.at("shape").get<std::vector<int64_t>>());
        const auto [begin, end] = entry.at("data_offsets").get<std::array<uint64_t, 2>>();
        TT_FATAL(end <= available, "it is cut short: '{}' ends at byte {} of the data, but there are {}", name, end,
                 available);
        const uint64_t size = end - begin;
        TT_FATAL(begin <= end && size <= unused && size % type->size == 0 && size / type->size == shape.volume(),
                 "it is damaged: bytes {} to {} cannot hold '{}', a {} of {}", begin, end, name, shape, type->name);
        unused -= size;
        arrays[name] = {type->element, shape, start + begin, size};
    }
    TT_FATAL(unused == 0, "it is damaged: {} of its bytes belong to no array", unused);
}

std::string_view stored_name_of(Element element) {
    return std::ranges::find(kStoredTypes, element, &StoredType::element)->name;
}

size_t stored_size_of(Element element) { return std::ranges::find(kStoredTypes, element, &StoredType::element)->size; }

void write_safetensors(const std::filesystem::path& file, const Safetensors& contents) {
    nlohmann::json entries{{kMetadata, contents.metadata}};
    std::vector<std::span<const std::byte>> parts(2);
    uint64_t offset = 0;
    // The widest first, so that each is aligned in a mapped file.
    for (const size_t size : {8, 4, 2, 1}) {
        for (const auto& [name, array] : contents.arrays) {
            if (stored_size_of(array.element) == size) {
                entries[name] = {{"dtype", stored_name_of(array.element)},
                                 {"shape", std::vector(array.shape.begin(), array.shape.end())},
                                 {"data_offsets", {offset, offset + array.bytes.size()}}};
                offset += array.bytes.size();
                parts.emplace_back(array.bytes);
            }
        }
    }
    std::string header;
    try {
        header = entries.dump();
    } catch (const nlohmann::json::exception& error) {
        TT_THROW("names and notes must be UTF-8: {}", error.what());
    }
    const uint64_t length = round_up(header.size(), size_t{8});
    TT_FATAL(length <= kLongestHeader, "names and notes take {} bytes, but at most {} fit", length, kLongestHeader);
    header.resize(length, ' ');
    parts[0] = std::as_bytes(std::span(&length, 1));
    parts[1] = std::as_bytes(std::span(header));
    if (!skips_saving(file)) {
        replace_file(file, parts);
    }
}

SafetensorsFile::SafetensorsFile(const std::filesystem::path& file) {
    std::error_code failure;
    const uint64_t size = std::filesystem::file_size(file, failure);
    TT_FATAL(!failure, "it cannot be read: {}", failure.message());
    uint64_t length = 0;
    TT_FATAL(size >= sizeof(length), "it is cut short, or no safetensors file: it has {} bytes", size);
    in_.open(file, std::ios::binary);
    read_bytes(0, &length, sizeof(length));
    TT_FATAL(length <= kLongestHeader, "it is not a safetensors file");
    const uint64_t start = sizeof(length) + length;
    TT_FATAL(start <= size, "it is cut short: its header ends at byte {}, but there are {}", start, size);
    std::string header(length, ' ');
    read_bytes(sizeof(length), header.data(), length);
    // The parser would take it for the end.
    TT_FATAL(header.find('\0') == std::string::npos, "it is damaged: its header has a zero byte");
    try {
        list_arrays(header, start, size - start);
    } catch (const nlohmann::json::exception& error) {
        // Its other messages quote the file, which need not be text.
        TT_THROW("it is damaged: its header is not that of a safetensors file (JSON error {})", error.id);
    }
}

}  // namespace tilework
