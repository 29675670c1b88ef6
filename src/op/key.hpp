#pragma once

#include <ranges>
#include <string>
#include <variant>

#include "tilework/base/function_ref.hpp"
#include "tilework/op/fields.hpp"
#include "tilework/tensor/tensor.hpp"

#pragma GCC visibility push(default)

namespace tilework {

/// Writes values as bytes that tell them apart. Of a tensor it takes the spec, and not the address.
class KeyWriter {
public:
    using OnTensor = FunctionRef<void(const Tensor&)>;

    explicit KeyWriter(std::string& bytes, const OnTensor* on_tensor = nullptr)
        : bytes_(bytes), on_tensor_(on_tensor) {}

    template <class... Values>
    void add_all(const Values&... values) {
        (add(values), ...);
    }

    void add(const Shape& shape);
    void add(const CoreRangeSet& cores);
    void add(const ShardSpec& shards);
    void add(const MemoryConfig& memory);
    void add(const TensorSpec& spec);
    void add(const CoreCoord& core) { add_all(core.x, core.y); }
    void add(const Scalar& number) { add(number.value); }
    void add(const Tile& tile) { add(tile.get_tile_shape()); }
    void add(const Shape2D& shape) { add_all(shape.height(), shape.width()); }
    void add(const PageConfig& pages) { add_all(pages.get_layout(), pages.get_tile()); }
    void add(const TensorLayout& layout) {
        add_all(layout.get_data_type(), layout.get_page_config(), layout.get_memory_config(), layout.get_alignment());
    }
    void add(const TensorTopology& topology) {
        add_all(topology.distribution_shape(), topology.placements(), topology.mesh_coords());
    }
    void add(std::nullptr_t /*none*/) {}
    /// It holds addresses, so it is only noted.
    void add(const Handshake& handshake) { handshake_ = &handshake; }
    /// Null unless the values were a collective's.
    const Handshake* handshake() const { return handshake_; }

    template <class T>
    void add(const T& value) {
        const auto add_each = [this](const auto&... parts) { this->add_all(parts...); };
        if constexpr (std::derived_from<T, Tensor>) {
            add_tensor(value);
        } else if constexpr (std::is_scalar_v<T>) {
            bytes_.append(reinterpret_cast<const char*>(&value), sizeof(value));  // NOLINT(bugprone-sizeof-expression)
        } else if constexpr (std::convertible_to<const T&, std::string_view>) {
            bytes_.append(std::string_view(value)).push_back('\0');
        } else if constexpr (requires { value.to_hash(); }) {
            add(value.to_hash());
        } else if constexpr (requires { value.attribute_values(); }) {
            add(value.attribute_values());
        } else if constexpr (requires { value.has_value(); }) {
            bytes_.push_back(value.has_value() ? 1 : 0);
            if (value.has_value()) {
                add(*value);
            }
        } else if constexpr (requires { std::variant_size<T>::value; }) {
            bytes_.push_back(static_cast<char>(value.index()));
            std::visit(add_each, value);
        } else if constexpr (std::ranges::range<const T>) {
            add(static_cast<uint32_t>(std::ranges::distance(value)));
            for (const auto& item : value) {
                add(item);
            }
        } else if constexpr (requires { std::tuple_size<T>::value; }) {
            std::apply(add_each, value);
        } else if constexpr (requires { std::string(describe(value)); }) {
            add(describe(value));
        } else if constexpr (requires { value.op_type, value.params; }) {
            add_all(value.op_type, value.params);
        } else if constexpr (requires { value.get(); }) {
            add(value.get());
        } else if constexpr (requires { std::hash<T>()(value); }) {
            add(std::hash<T>()(value));
        } else {
            static_assert(std::is_aggregate_v<T>,
                          "give this type an attribute_values(), or its op a compute_program_hash");
            add(fields_of(value));
        }
    }

private:
    void add_tensor(const Tensor& tensor);

    std::string& bytes_;
    const OnTensor* on_tensor_;
    const Handshake* handshake_ = nullptr;
};

}  // namespace tilework

#pragma GCC visibility pop
