#pragma once

#include <map>
#include <ranges>
#include <vector>

#include "tilework/base/containers.hpp"
#include "tilework/base/error.hpp"

#pragma GCC visibility push(default)

namespace tt::tt_metal::experimental {

template <class T>
using Group = std::vector<T>;

/// A map that refuses to be made with a key twice.
template <class Key, class Value>
class Table : public std::map<Key, Value> {
public:
    using value_type = std::pair<const Key, Value>;

    Table() = default;
    Table(std::initializer_list<value_type> entries) : Table(std::span(entries)) {}
    template <std::ranges::input_range Entries>
        requires std::convertible_to<std::ranges::range_reference_t<Entries>, value_type>
    explicit Table(const Entries& entries) {
        for (const auto& entry : entries) {
            CARD_REQUIRES(this->insert(entry).second, "Table: duplicate key");
        }
    }

    ttsl::optional_reference<Value> get(const Key& key) {
        return this->contains(key) ? ttsl::optional_reference<Value>(this->at(key)) : std::nullopt;
    }
    ttsl::optional_reference<const Value> get(const Key& key) const {
        return this->contains(key) ? ttsl::optional_reference<const Value>(this->at(key)) : std::nullopt;
    }
};

}  // namespace tt::tt_metal::experimental

#pragma GCC visibility pop
