#include "tilework/train/serialization/flatbuffer_file.hpp"

#include <metadata_generated.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "tilework/base/atomic_file.hpp"
#include "tilework/base/dry_run.hpp"
#include "tilework/tensor/serialization.hpp"
#include "tilework/train/core/scoped.hpp"

namespace tilework {
namespace {

using StoredValue = ttml::serialization::FlatBufferFile::Value;
using Builder = flatbuffers::FlatBufferBuilder;

constexpr const char* kMetadataFile = "metadata.flatbuffer";
constexpr std::string_view kTensorSuffix = ".tensorbin";
/// Every table of the union has only this field.
constexpr flatbuffers::voffset_t kOnlyField = 4;

template <class T>
using BitsOf = std::conditional_t<
    sizeof(T) == 1, uint8_t,
    std::conditional_t<sizeof(T) == 2, uint16_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>>;

template <class T>
flatbuffers::uoffset_t table_of(Builder& builder, const T& value) {
    flatbuffers::Offset<void> list;  // NOLINT(misc-const-correctness): a scalar has none
    if constexpr (std::same_as<T, std::string>) {
        list = builder.CreateString(value).Union();
    } else if constexpr (std::same_as<T, std::vector<std::string>>) {
        list = builder.CreateVectorOfStrings(value).Union();
    } else if constexpr (std::ranges::range<T>) {
        using Bits = BitsOf<typename T::value_type>;
        list =
            builder.CreateVector<Bits>(value.size(), [&](size_t i) { return std::bit_cast<Bits>(value[i]); }).Union();
    }
    const flatbuffers::uoffset_t start = builder.StartTable();
    if constexpr (std::ranges::range<T>) {
        builder.AddOffset(kOnlyField, list);
    } else {
        builder.AddElement(kOnlyField, std::bit_cast<BitsOf<T>>(value));
    }
    return builder.EndTable(start);
}

template <class T>
T value_in(const flatbuffers::Table& table) {
    T value{};
    if constexpr (std::same_as<T, std::vector<std::string>>) {
        if (const auto* texts =
                table.GetPointer<const flatbuffers::Vector<flatbuffers::Offset<flatbuffers::String>>*>(kOnlyField)) {
            std::ranges::transform(texts->begin(), texts->end(), std::back_inserter(value), flatbuffers::GetString);
        }
    } else if constexpr (std::ranges::range<T>) {
        using Item = T::value_type;
        const auto* items = table.GetPointer<const flatbuffers::Vector<BitsOf<Item>>*>(kOnlyField);
        for (flatbuffers::uoffset_t i = 0; items != nullptr && i < items->size(); ++i) {
            value.push_back(std::bit_cast<Item>(items->Get(i)));
        }
    } else if constexpr (std::same_as<T, bool>) {
        value = table.GetField<uint8_t>(kOnlyField, 0) != 0;
    } else {
        value = std::bit_cast<T>(table.GetField<BitsOf<T>>(kOnlyField, 0));
    }
    return value;
}

template <size_t Index = 0>
StoredValue value_of(const metadata::Entry& entry) {
    if constexpr (Index == std::variant_size_v<StoredValue>) {
        TT_THROW("'{}' is of a kind that is not known", flatbuffers::GetString(entry.key()));
    } else if (entry.value_type() == Index + 1 && entry.value() != nullptr) {
        return StoredValue(std::in_place_index<Index>, value_in<std::variant_alternative_t<Index, StoredValue>>(
                                                           *static_cast<const flatbuffers::Table*>(entry.value())));
    } else {
        return value_of<Index + 1>(entry);
    }
}

std::string unused_file_name(std::string key, std::set<std::string>& used) {
    std::ranges::replace_if(key, [](char c) { return c == '/' || c == '\\'; }, '_');
    while (!used.insert(key).second) {
        key += '_';
    }
    return key.append(kTensorSuffix);
}

}  // namespace
}  // namespace tilework

namespace ttml::serialization {

void FlatBufferFile::put(std::string_view key, Value value) {
    values_.insert_or_assign(std::string(key), std::move(value));
    tensors_.erase(std::string(key));
}

void FlatBufferFile::put(std::string_view key, const ttnn::Tensor& tensor) {
    tensors_.insert_or_assign(std::string(key), tensor.cpu());
    values_.erase(std::string(key));
}

const FlatBufferFile::Value& FlatBufferFile::get_value_type(std::string_view key) const {
    const auto found = values_.find(key);
    TT_FATAL(found != values_.end(), "FlatBufferFile: there is no value '{}'", key);
    return found->second;
}

ttnn::Tensor FlatBufferFile::get_tensor(std::string_view key) const {
    const auto found = tensors_.find(key);
    TT_FATAL(found != tensors_.end(), "FlatBufferFile: there is no tensor '{}'", key);
    return found->second;
}

void FlatBufferFile::serialize(std::string_view folder) const {
    namespace fs = std::filesystem;
    if (tilework::skips_saving(folder)) {
        return;
    }
    tilework::Builder builder;
    std::vector<flatbuffers::Offset<tilework::metadata::Entry>> entries;
    const auto add = [&](const std::string& key, const Value& value) {
        const auto table = std::visit([&](const auto& held) { return tilework::table_of(builder, held); }, value);
        entries.push_back(tilework::metadata::CreateEntry(
            builder, builder.CreateString(key), static_cast<tilework::metadata::Value>(value.index() + 1), table));
    };
    for (const auto& [key, value] : values_) {
        add(key, value);
    }

    const fs::path drafts = fs::path(folder) / fmt::format(".tilework-{}.tmp", getpid());
    fs::create_directories(drafts);
    const ttnn::ScopeGuard tidy([&] {
        std::error_code ignored;
        fs::remove_all(drafts, ignored);
    });
    std::set<std::string> used;
    std::vector<std::string> names;
    for (const auto& [key, tensor] : tensors_) {
        add(key, names.emplace_back(tilework::unused_file_name(key, used)));
        tt::tt_metal::dump_tensor_flatbuffer(drafts / names.back(), tensor);
    }
    builder.Finish(tilework::metadata::CreateEntriesDirect(builder, &entries));
    const std::array bytes{std::as_bytes(std::span(builder.GetBufferPointer(), builder.GetSize()))};
    tilework::replace_file(drafts / names.emplace_back(tilework::kMetadataFile), bytes);
    for (const std::string& name : names) {
        fs::rename(drafts / name, fs::path(folder) / name);
    }
}

void FlatBufferFile::deserialize(std::string_view folder) {
    const std::filesystem::path file = std::filesystem::path(folder) / tilework::kMetadataFile;
    std::ifstream in(file, std::ios::binary);
    TT_FATAL(in.is_open(), "FlatBufferFile: {} cannot be opened", file.string());
    const std::vector<uint8_t> bytes(std::istreambuf_iterator<char>(in), {});
    flatbuffers::Verifier verifier(bytes.data(), bytes.size());
    TT_FATAL(tilework::metadata::VerifyEntriesBuffer(verifier) &&
                 tilework::metadata::GetEntries(bytes.data())->entries() != nullptr,
             "FlatBufferFile: {} is damaged, or not tt-train's", file.string());
    FlatBufferFile read;
    for (const auto* entry : *tilework::metadata::GetEntries(bytes.data())->entries()) {
        const std::string key = flatbuffers::GetString(entry->key());
        const Value value = tilework::value_of(*entry);
        read.values_.emplace(key, value);
        const auto* name = std::get_if<std::string>(&value);
        if (name != nullptr && name->ends_with(tilework::kTensorSuffix) && name->find('/') == std::string::npos &&
            std::filesystem::exists(file.parent_path() / *name)) {
            read.tensors_.emplace(key, tt::tt_metal::load_tensor_flatbuffer(file.parent_path() / *name));
        }
    }
    *this = std::move(read);
}

}  // namespace ttml::serialization
