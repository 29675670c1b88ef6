#pragma once

#include <map>
#include <variant>

#include "tilework/ops/types.hpp"

#pragma GCC visibility push(default)

namespace ttml::serialization {

/// Values and tensors by key, stored as tt-train stores them: a folder with metadata.flatbuffer and a .tensorbin for
/// each tensor.
class FlatBufferFile {
public:
    using Bfloat16 = tilework::bfloat16;
    using Value =
        std::variant<bool, char, int, float, double, uint32_t, size_t, Bfloat16, std::string, std::vector<char>,
                     std::vector<int>, std::vector<float>, std::vector<double>, std::vector<uint8_t>,
                     std::vector<uint32_t>, std::vector<Bfloat16>, std::vector<std::string>>;

    void put(std::string_view key, Value value);
    void put(std::string_view key, std::string_view text) { put(key, Value(std::string(text))); }
    void put(std::string_view key, const std::string& text) { put(key, Value(text)); }
    void put(std::string_view key, const char* text) { put(key, std::string_view(text)); }
    template <class T, size_t Extent>
    void put(std::string_view key, std::span<T, Extent> values) {
        put(key, Value(std::vector<std::remove_const_t<T>>(values.begin(), values.end())));
    }
    /// It keeps the values that the tensor has now.
    void put(std::string_view key, const ttnn::Tensor& tensor);

    /// No file of an earlier save is replaced until all the new ones are written.
    void serialize(std::string_view folder) const;
    void deserialize(std::string_view folder);

    bool contains(std::string_view key) const { return values_.contains(key) || tensors_.contains(key); }
    // Each throws if the key is missing or holds something else.
    bool get_bool(std::string_view key) const { return get<bool>(key); }
    char get_char(std::string_view key) const { return get<char>(key); }
    int get_int(std::string_view key) const { return get<int>(key); }
    float get_float(std::string_view key) const { return get<float>(key); }
    double get_double(std::string_view key) const { return get<double>(key); }
    uint32_t get_uint32(std::string_view key) const { return get<uint32_t>(key); }
    size_t get_size_t(std::string_view key) const { return get<size_t>(key); }
    Bfloat16 get_bfloat16(std::string_view key) const { return get<Bfloat16>(key); }
    std::string get_string(std::string_view key) const { return get<std::string>(key); }
    std::vector<uint8_t> get_vector_uint8(std::string_view key) const { return get<std::vector<uint8_t>>(key); }
    const Value& get_value_type(std::string_view key) const;
    /// On the host.
    ttnn::Tensor get_tensor(std::string_view key) const;

private:
    template <class T>
    T get(std::string_view key) const {
        const T* value = std::get_if<T>(&get_value_type(key));
        TT_FATAL(value != nullptr, "FlatBufferFile: '{}' holds another type", key);
        return *value;
    }

    std::map<std::string, Value, std::less<>> values_;
    std::map<std::string, ttnn::Tensor, std::less<>> tensors_;
};

}  // namespace ttml::serialization

#pragma GCC visibility pop
