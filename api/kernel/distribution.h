#pragma once

// How a tensor's pages are cut into shards, and which banks hold those. Each part is known at compile time or at run
// time.

#include "tilework/api/kernel/accessor_args.h"

namespace tensor_accessor {

template <class T, T... Elements>
struct ArrayStaticWrapper {
    static constexpr bool is_static = true;
    static constexpr uint32_t size = sizeof...(Elements);
    static constexpr std::array<T, size> elements{Elements...};
};
template <uint32_t... Elements>
using ArrayStaticWrapperU32 = ArrayStaticWrapper<uint32_t, Elements...>;
template <uint16_t... Elements>
using ArrayStaticWrapperU16 = ArrayStaticWrapper<uint16_t, Elements...>;

struct ArrayDynamicWrapper {
    static constexpr bool is_static = false;
};

inline constexpr uint32_t NO_BINDING_ID = ~0U;

namespace detail {

template <class T>
struct Span {
    constexpr T& operator[](size_t index) const { return first[index]; }
    constexpr T* begin() const { return first; }
    constexpr T* end() const { return first + count; }
    constexpr size_t size() const { return count; }

    T* first = nullptr;
    size_t count = 0;
};

/// A shape whose rank is known only at run time.
struct Extents : std::array<uint32_t, MAX_RANK> {
    constexpr const uint32_t* end() const { return data() + rank; }
    constexpr size_t size() const { return rank; }

    size_t rank;
};

/// The elements that `Known` has; or, if it has none, a `Stored` made at run time.
template <class Known, class Stored, bool IsKnown>
struct Part {
    constexpr Part() = default;
    template <class T>
    constexpr explicit Part(Span<T> /*unused*/) {}
    static constexpr const auto& get() { return Known::elements; }
};

template <class Known, class Stored>
struct Part<Known, Stored, false> {
    constexpr Part() = default;
    template <class T>
    constexpr explicit Part(Span<T> given) {
        if constexpr (requires { stored.first; }) {
            stored = {given.first, given.count};
        } else if (given.first != nullptr) {
            if constexpr (requires { stored.rank; }) {
                stored.rank = given.size();
            }
            for (size_t i = 0; i < stored.size(); ++i) {
                stored[i] = given[i];
            }
        }
    }
    constexpr const Stored& get() const { return stored; }

    Stored stored{};
};

template <class Array>
constexpr auto span_of(const Array& array) {
    return Span<std::remove_reference_t<decltype(*array.begin())>>{&*array.begin(), array.size()};
}

}  // namespace detail

template <uint32_t Rank = 0, uint32_t Banks = 0, class TensorShape = ArrayDynamicWrapper,
          class ShardShape = ArrayDynamicWrapper, class Coordinates = ArrayDynamicWrapper, bool IsInterleaved = false,
          bool IsDram = false, bool IsContiguous = false, uint32_t BindingId = NO_BINDING_ID>
class DistributionSpec {
public:
    static constexpr uint32_t binding_id = BindingId;
    static constexpr uint32_t rank_ct = Rank;
    static constexpr uint32_t num_banks_ct = Banks;
    static constexpr bool has_static_rank = Rank != 0;
    static constexpr bool has_static_num_banks = Banks != 0;
    static constexpr bool tensor_shape_static = has_static_rank && TensorShape::is_static;
    static constexpr bool shard_shape_static = has_static_rank && ShardShape::is_static;
    static constexpr bool bank_coords_static = has_static_num_banks && Coordinates::is_static;
    static constexpr bool shapes_static = tensor_shape_static && shard_shape_static;
    static constexpr bool is_static = shapes_static && bank_coords_static;
    static constexpr bool is_interleaved = IsInterleaved;
    static constexpr bool is_dram = IsDram;
    static constexpr bool is_shard_contiguous = IsContiguous;

    using Shape = std::conditional_t<has_static_rank, std::array<uint32_t, Rank>, detail::Extents>;
    using BankCoords =
        std::conditional_t<has_static_num_banks, std::array<uint16_t, Banks>, detail::Span<const uint16_t>>;

    /// Parts that the template has are ignored.
    constexpr DistributionSpec(uint32_t rank = 0, uint32_t banks = 0, const uint32_t* tensor_shape = nullptr,
                               const uint32_t* shard_shape = nullptr, const uint16_t* coordinates = nullptr,
                               bool is_contiguous = IsContiguous)
        : tensor_shape_(detail::Span<const uint32_t>{tensor_shape, rank}),
          shard_shape_(detail::Span<const uint32_t>{shard_shape, rank}),
          coordinates_(detail::Span<const uint16_t>{coordinates, banks}),
          is_contiguous_(is_contiguous) {}

    template <class Tensor = Shape, class Shard = Shape, class Places = BankCoords>
        requires requires(Tensor shape) { shape.size(); }
    constexpr DistributionSpec(const Tensor& tensor_shape, const Shard& shard_shape = {},
                               const Places& coordinates = {}, bool is_contiguous = IsContiguous)
        : tensor_shape_(detail::span_of(tensor_shape)),
          shard_shape_(detail::span_of(shard_shape)),
          coordinates_(detail::span_of(coordinates)),
          is_contiguous_(is_contiguous) {}

    template <size_t First, size_t FirstCommon>
    TW_INLINE DistributionSpec(const TensorAccessorArgs<First, FirstCommon>& args)
        : DistributionSpec(args.get_rank(), args.get_num_banks(), common<uint32_t>(args.tensor_shape_crta_offset()),
                           common<uint32_t>(args.shard_shape_crta_offset()),
                           common<uint16_t>(args.bank_coords_crta_offset()), args.resolve_shard_contiguous()) {
        const uint32_t end = args.next_common_runtime_args_offset();
        if (!is_static && (end > tw_processor()->common_argument_count || rank() > MAX_RANK)) {
            tw_fail("the common runtime arguments do not hold what a TensorAccessorArgs with run-time parts appends");
        }
    }

    constexpr const auto& tensor_shape() const { return tensor_shape_.get(); }
    constexpr const auto& shard_shape() const { return shard_shape_.get(); }
    /// Each bank's x above its y. A DRAM bank's x is its number.
    constexpr const auto& packed_xy_coords() const { return coordinates_.get(); }
    constexpr uint32_t rank() const { return tensor_shape().size(); }
    constexpr uint32_t num_banks() const { return packed_xy_coords().size(); }
    constexpr bool resolve_shard_contiguous() const { return has_static_num_banks ? IsContiguous : is_contiguous_; }

    /// How many shards there are along each dimension.
    constexpr Shape shard_grid() const {
        Shape grid = tensor_shape();
        for (uint32_t i = 0; i < rank(); ++i) {
            grid[i] = (grid[i] + shard_shape()[i] - 1) / shard_shape()[i];
        }
        return grid;
    }
    constexpr Shape tensor_strides() const { return strides_of(tensor_shape()); }
    constexpr Shape shard_strides() const { return strides_of(shard_shape()); }
    constexpr Shape shard_grid_strides() const { return strides_of(shard_grid()); }
    constexpr uint32_t tensor_volume() const { return volume_of(tensor_shape()); }
    constexpr uint32_t shard_volume() const { return volume_of(shard_shape()); }
    constexpr uint32_t num_shards() const { return volume_of(shard_grid()); }

private:
    template <class T>
    static TW_INLINE const T* common(uint32_t index) {
        return reinterpret_cast<const T*>(get_common_arg_addr(index));
    }
    static constexpr uint32_t volume_of(const Shape& shape) {
        uint32_t volume = 1;
        for (size_t i = 0; i < shape.size(); ++i) {
            volume *= shape[i];
        }
        return volume;
    }
    static constexpr Shape strides_of(Shape shape) {
        uint32_t stride = 1;
        for (size_t i = shape.size(); i-- > 0;) {
            stride *= std::exchange(shape[i], stride);
        }
        return shape;
    }

    [[no_unique_address]] detail::Part<TensorShape, Shape, tensor_shape_static> tensor_shape_;
    [[no_unique_address]] detail::Part<ShardShape, Shape, shard_shape_static> shard_shape_;
    [[no_unique_address]] detail::Part<Coordinates, BankCoords, bank_coords_static> coordinates_;
    bool is_contiguous_;
};

template <bool IsDram>
using InterleavedSpec =
    DistributionSpec<0, 0, ArrayStaticWrapperU32<>, ArrayStaticWrapperU32<>, ArrayStaticWrapperU16<>, true, IsDram>;

template <bool IsDram>
constexpr InterleavedSpec<IsDram> make_interleaved_dspec() {
    return {};
}

using NullDSpec = DistributionSpec<1, 1, ArrayStaticWrapperU32<1>, ArrayStaticWrapperU32<1>, ArrayStaticWrapperU16<0>>;

namespace detail {

/// `Count` elements that are packed into the compile-time arguments from `First`, unless they are given at run time.
template <class T, bool AtRunTime, uint32_t First, uint32_t Count>
constexpr auto wrapper_of() {
    if constexpr (AtRunTime) {
        return ArrayDynamicWrapper();
    } else {
        return []<size_t... I>(std::index_sequence<I...>) {
            return ArrayStaticWrapper<T, static_cast<T>(get_compile_time_arg_val(First + I * sizeof(T) / 4) >>
                                                        I * sizeof(T) % 4 * 8)...>();
        }(std::make_index_sequence<Count>());
    }
}

template <class Args>
struct Described {
    using Spec = InterleavedSpec<Args::is_dram>;
};

template <class Args>
    requires Args::is_sharded
struct Described<Args> {
    using Spec = DistributionSpec<
        Args::RankCT, Args::NumBanksCT,
        decltype(wrapper_of<uint32_t, Args::tensor_shape_is_crta, Args::TensorShapeCTAOffset, Args::RankCT>()),
        decltype(wrapper_of<uint32_t, Args::shard_shape_is_crta, Args::ShardShapeCTAOffset, Args::RankCT>()),
        decltype(wrapper_of<uint16_t, Args::bank_coords_is_crta, Args::BankCoordsCTAOffset, Args::NumBanksCT>()), false,
        Args::is_dram, Args::is_shard_contiguous>;
};

template <size_t First>
using SpecAt = typename Described<TensorAccessorArgs<First>>::Spec;

}  // namespace detail
}  // namespace tensor_accessor
