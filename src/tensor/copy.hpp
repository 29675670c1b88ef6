#pragma once

#include "tilework/tensor/access.hpp"

// The copies that conversion, slicing, padding and joining are made of, on pages wherever they lie.

#pragma GCC visibility push(default)

namespace tilework {

/// The lane that pads a copy with `value`, if there is one. Integer dtypes drop its fraction.
std::optional<Lane> padding_lane(std::string_view op, std::optional<Scalar> value, DataType dtype);

/// Writes all of `to` with lanes that `fill` takes unchanged from `from`, and its padding with `pad` if there is one.
void produce_copy(const Pages& from, const Pages& to, std::optional<Lane> pad,
                  FunctionRef<void(const Block&, Lane*, size_t)> fill);

/// Fills `to` with the values of `from`, of the same shape. `casts_as_host` is for upstream's host tensors, whose casts
/// differ from a card's.
void convert_pages(const Pages& from, const Pages& to, std::optional<Lane> pad = std::nullopt,
                   bool casts_as_host = false);

/// Which element of a source lands at each position of a result: `start + position * step`, if the source has it.
struct Window {
    Index start{};
    Index step = kUnitSteps;
    bool sees_padding = false;
};

/// Reads the part of a block of `result` that the window covers, and leaves the other lanes alone.
void read_window(const Pages& source, const Window& window, const Shape& result, const Block& block, Lane* lanes,
                 size_t stride);

/// Fills `to` through one window on each source, all of its rank and kind of dtype. What no window covers becomes
/// `background`, as does the padding if one is given.
void copy_through_windows(std::span<const Pages> sources, std::span<const Window> windows, const Pages& to,
                          std::optional<Lane> background);

/// The same for each shard of tensors on the host.
void copy_on_host(std::string_view op, std::span<const Tensor> sources, std::span<const Window> windows,
                  const Tensor& to, std::optional<Scalar> background);

}  // namespace tilework

#pragma GCC visibility pop
