#pragma once

// What the host's TensorAccessorArgs appended to a kernel's arguments.
//
// The compile-time ones are the flags and the aligned page size; then, for a sharded buffer, its rank, its number of
// banks, the tensor's and a shard's shape in pages, and the banks, two to a word. A flag moves any of those to the
// common runtime arguments, where they keep their order.

#include "tilework/api/kernel/common.h"

namespace tensor_accessor {

inline constexpr size_t MAX_RANK = 8;
inline constexpr size_t UNKNOWN = ~size_t{0};

enum class ArgConfig : uint8_t {
    None = 0,
    Sharded = 1,
    IsDram = 2,
    RuntimeRank = 4,
    RuntimeNumBanks = 8,
    RuntimeTensorShape = 16,
    RuntimeShardShape = 32,
    RuntimeBankCoords = 64,
    RuntimePageSize = 128,
    Runtime = 252,
};

struct ArgsConfig {
    constexpr bool test(ArgConfig flag) const { return (bits & static_cast<uint8_t>(flag)) != 0; }
    constexpr uint8_t raw() const { return bits; }

    uint8_t bits;
};

/// Set in the number of banks if each holds consecutive shards. Otherwise they take shards in turn.
inline constexpr uint32_t ShardContiguousBit = 1U << 31;

}  // namespace tensor_accessor

template <size_t First, size_t FirstCommon = tensor_accessor::UNKNOWN>
struct TensorAccessorArgs {
private:
    using enum tensor_accessor::ArgConfig;

    static constexpr uint32_t word_if(bool is_there, uint32_t index) {
        return is_there ? get_compile_time_arg_val(index) : 0;
    }

public:
    static constexpr tensor_accessor::ArgsConfig args_config{static_cast<uint8_t>(word_if(true, First))};
    static constexpr bool is_sharded = args_config.test(Sharded);
    static constexpr bool is_dram = args_config.test(IsDram);
    static constexpr bool rank_is_crta = args_config.test(RuntimeRank);
    static constexpr bool num_banks_is_crta = args_config.test(RuntimeNumBanks);
    static constexpr bool tensor_shape_is_crta = args_config.test(RuntimeTensorShape);
    static constexpr bool shard_shape_is_crta = args_config.test(RuntimeShardShape);
    static constexpr bool bank_coords_is_crta = args_config.test(RuntimeBankCoords);
    static constexpr bool page_size_is_crta = args_config.test(RuntimePageSize);

    static constexpr uint32_t AlignedPageSizeCTAOffset = First + 1;
    static constexpr uint32_t AlignedPageSize = word_if(!page_size_is_crta, AlignedPageSizeCTAOffset);
    static constexpr uint32_t RankCTAOffset = AlignedPageSizeCTAOffset + !page_size_is_crta;
    static constexpr uint32_t RankCT = word_if(is_sharded && !rank_is_crta, RankCTAOffset);
    static constexpr uint32_t NumBanksCTAOffset = RankCTAOffset + !rank_is_crta;
    static constexpr uint32_t NumBanksRawCT = word_if(is_sharded && !num_banks_is_crta, NumBanksCTAOffset);
    static constexpr uint32_t NumBanksCT = NumBanksRawCT & ~tensor_accessor::ShardContiguousBit;
    static constexpr bool is_shard_contiguous = NumBanksRawCT != NumBanksCT;
    static constexpr uint32_t PhysicalNumBanksCT = (NumBanksCT + 1) / 2;
    static constexpr uint32_t TensorShapeCTAOffset = NumBanksCTAOffset + !num_banks_is_crta;
    static constexpr uint32_t ShardShapeCTAOffset = TensorShapeCTAOffset + (tensor_shape_is_crta ? 0 : RankCT);
    static constexpr uint32_t BankCoordsCTAOffset = ShardShapeCTAOffset + (shard_shape_is_crta ? 0 : RankCT);
    static constexpr uint32_t NumArgsCT =
        (is_sharded ? BankCoordsCTAOffset + (bank_coords_is_crta ? 0 : PhysicalNumBanksCT) : RankCTAOffset) - First;

    static_assert(!is_sharded ||
                      ((RankCT != 0 || (rank_is_crta && tensor_shape_is_crta && shard_shape_is_crta)) &&
                       (NumBanksCT != 0 || (num_banks_is_crta && bank_coords_is_crta)) && !page_size_is_crta),
                  "the compile-time arguments at this offset are not what the host's TensorAccessorArgs appends");

    constexpr TensorAccessorArgs() = default;
    constexpr explicit TensorAccessorArgs(uint32_t first_common) : first_common_(first_common) {
        static_assert(FirstCommon == tensor_accessor::UNKNOWN, "the template has the offset of the common arguments");
    }

    static constexpr uint32_t num_compile_time_args() { return NumArgsCT; }
    static constexpr uint32_t next_compile_time_args_offset() { return First + NumArgsCT; }

    constexpr uint32_t crta_offset() const { return first_common_; }
    constexpr uint32_t rank_crta_offset() const { return crta_offset(); }
    constexpr uint32_t num_banks_crta_offset() const { return rank_crta_offset() + rank_is_crta; }
    constexpr uint32_t tensor_shape_crta_offset() const { return num_banks_crta_offset() + num_banks_is_crta; }
    constexpr uint32_t shard_shape_crta_offset() const {
        return tensor_shape_crta_offset() + (tensor_shape_is_crta ? get_rank() : 0);
    }
    constexpr uint32_t bank_coords_crta_offset() const {
        return shard_shape_crta_offset() + (shard_shape_is_crta ? get_rank() : 0);
    }
    constexpr uint32_t next_common_runtime_args_offset() const {
        return is_sharded ? bank_coords_crta_offset() + (bank_coords_is_crta ? get_physical_num_banks() : 0)
                          : crta_offset() + page_size_is_crta;
    }
    constexpr uint32_t num_common_runtime_args() const { return next_common_runtime_args_offset() - crta_offset(); }

    constexpr uint32_t get_aligned_page_size() const {
        return page_size_is_crta ? get_common_arg_val<uint32_t>(crta_offset()) : AlignedPageSize;
    }
    constexpr uint32_t get_rank() const {
        return rank_is_crta ? get_common_arg_val<uint32_t>(rank_crta_offset()) : RankCT;
    }
    constexpr uint32_t get_num_banks() const { return banks_word() & ~tensor_accessor::ShardContiguousBit; }
    constexpr uint32_t get_physical_num_banks() const { return (get_num_banks() + 1) / 2; }
    constexpr bool resolve_shard_contiguous() const { return banks_word() != get_num_banks(); }

private:
    constexpr uint32_t banks_word() const {
        return num_banks_is_crta ? get_common_arg_val<uint32_t>(num_banks_crta_offset()) : NumBanksRawCT;
    }

    uint32_t first_common_ = FirstCommon == tensor_accessor::UNKNOWN ? 0 : FirstCommon;
};

namespace tensor_accessor {

/// What `tensor::NAME` is. `Offset` is that of its address among the common runtime arguments, in bytes.
template <uint32_t First, uint32_t Offset>
struct TensorBindingToken {
    using args_t = TensorAccessorArgs<First>;
    static constexpr args_t args{};
    static constexpr uint32_t addr_crta_offset = Offset;
};

/// What `get_token_if_present` points at for a tensor that is not bound.
struct NullTensorBindingToken {
    NullTensorBindingToken() = delete;
};

namespace detail {

/// Where a tensor's arguments start, among those of several that the host appended one after another.
template <uint32_t Tensor, uint32_t First>
constexpr uint32_t get_tensor_accessor_args_cta_offset() {
    if constexpr (Tensor == 0) {
        return First;
    } else {
        return get_tensor_accessor_args_cta_offset<Tensor - 1,
                                                   TensorAccessorArgs<First>::next_compile_time_args_offset()>();
    }
}

}  // namespace detail
}  // namespace tensor_accessor

template <uint32_t Count, uint32_t First>
constexpr auto make_tensor_accessor_args_tuple() {
    return []<uint32_t... Tensor>(std::integer_sequence<uint32_t, Tensor...>) {
        return std::tuple<
            TensorAccessorArgs<tensor_accessor::detail::get_tensor_accessor_args_cta_offset<Tensor, First>()>...>();
    }(std::make_integer_sequence<uint32_t, Count>());
}
