#include <map>
#include <mutex>
#include <numeric>

#include "tilework/base/process.hpp"
#include "tilework/base/random.hpp"
#include "tilework/ops/creation/creation.hpp"
#include "tilework/ops/creation/entropy.hpp"
#include "tilework/ops/transformer/card.hpp"
#include "tilework/ops/transformer/choice.hpp"
#include "tilework/ops/transformer/operands.hpp"
#include "tilework/ops/transformer/ranking.hpp"
#include "tilework/tile/rows.hpp"

namespace tilework {
namespace {

constexpr uint32_t kSampledUsers = 32;
constexpr uint32_t kMostCandidates = 32;
constexpr uint32_t kSkippedSeed = std::numeric_limits<uint32_t>::max();

/// One chip's random streams, one for each user. Only commands touch them, so a trace draws afresh in each replay.
class UserStreams {
public:
    explicit UserStreams(uint64_t start) {
        std::ranges::generate(states_, [&] { return scrambled(start += kGoldenStep); });
    }

    void restart(size_t user, uint32_t seed) { states_[user] = seed == kSkippedSeed ? states_[user] : scrambled(seed); }

    /// In [0, 1).
    double draw(size_t user) { return static_cast<double>(scrambled(states_[user] += kGoldenStep) >> 11) * 0x1p-53; }

private:
    std::array<uint64_t, kSampledUsers> states_{};
};

/// A mesh's chips start alike, so that with no seed they still choose the same tokens.
std::shared_ptr<UserStreams> streams_of(MeshDevice& device, uint32_t chip) {
    struct MeshStreams {
        uint64_t start = unseeded_stream();
        std::map<uint32_t, std::shared_ptr<UserStreams>> of_chip;
    };
    struct AllStreams {
        std::mutex mutex;
        std::map<std::weak_ptr<MeshDevice>, MeshStreams, std::owner_less<>> all;
    };
    auto& [mutex, all] = per_process<AllStreams>();
    const std::scoped_lock lock(mutex);
    std::erase_if(all, [](const auto& entry) { return entry.first.expired(); });
    MeshStreams& mesh = all[device.weak_from_this()];
    auto& streams = mesh.of_chip[chip];
    if (!streams) {
        streams = std::make_shared<UserStreams>(mesh.start);
    }
    return streams;
}

/// The position that `chance`, in [0, 1), picks.
uint32_t sampled_position(std::span<const Lane> row, uint32_t count, double cutoff, float factor, double chance) {
    const std::vector<uint32_t> candidates = ranked_positions(row, count, true);
    std::array<Lane, kMostCandidates> shares{};
    std::ranges::transform(candidates, shares.begin(), [&](uint32_t at) { return row[at] * factor; });
    softmax_row(shares.data(), count);
    size_t kept = 0;
    double total = 0;
    while (kept == 0 || (kept < count && total <= cutoff)) {
        total += shares[kept++];
    }
    double left = chance * total;
    size_t chosen = 0;
    for (; chosen + 1 < kept && left >= shares[chosen]; ++chosen) {
        left -= shares[chosen];
    }
    return candidates[chosen];
}

struct ManualSeed {
    static constexpr OpInfo kOp{.name = "manual_seed"};
    std::variant<uint32_t, Tensor> seeds;
    std::optional<std::variant<uint32_t, Tensor>> user_ids;
    std::optional<CoreRangeSet> sub_core_grids;
    Tensor output;
    TILEWORK_ARGUMENTS(seeds, user_ids, sub_core_grids, output)

    const Tensor* seed_tensor() const { return std::get_if<Tensor>(&seeds); }
    const Tensor* user_tensor() const { return user_ids ? std::get_if<Tensor>(&*user_ids) : nullptr; }
    const uint32_t* one_user() const { return user_ids ? std::get_if<uint32_t>(&*user_ids) : nullptr; }

    Tensor results() const {
        if (const Tensor* given = seed_tensor()) {
            CARD_REQUIRES(one_user() == nullptr,
                          "Seeds were provided as a tensor, so user_ids must not be provided as a scalar.");
            CARD_REQUIRES(user_tensor() != nullptr && user_tensor()->logical_shape() == given->logical_shape(),
                          "Seeds tensor and User IDs tensor must have the same shape.");
        }
        for (const auto& [name, given] : {std::pair("Seeds", seed_tensor()), std::pair("User IDs", user_tensor())}) {
            CARD_REQUIRES(given == nullptr || given->dtype() == DataType::UINT32, "{} tensor must be of type UINT32.",
                          name);
        }
        CARD_REQUIRES(one_user() == nullptr || *one_user() < kSampledUsers,
                      "User IDs scalar must be in the range [0, 31].");
        return overwritten(output);
    }

    Tensor plan(Planner& card) const {
        CardProgram& program = card.program("ManualSeedDeviceOperation", sub_core_grids.value_or(card.all_cores()));
        if (const Tensor* given = seed_tensor()) {
            require_index_rows("Seeds", *given);
            require_index_rows("User IDs", *user_tensor());
            CARD_REQUIRES(given->logical_shape().rank() == 1,
                          "Seeds tensor and User IDs tensor must be 1-dimensional, but are {}", given->logical_shape());
            program.tiles(1, DataType::UINT32);
        }
        program.tiles(user_tensor() != nullptr ? 2 : 0, DataType::UINT32);
        return output;
    }

    void run(const Run& run) const {
        std::vector<double> users(kSampledUsers);
        std::iota(users.begin(), users.end(), 0);
        if (user_ids) {
            users = user_tensor() != nullptr ? read_numbers(run[*user_tensor()]) : std::vector<double>(1, *one_user());
        }
        const std::vector<double> values = seed_tensor() != nullptr
                                               ? read_numbers(run[*seed_tensor()])
                                               : std::vector<double>(users.size(), std::get<uint32_t>(seeds));
        const std::shared_ptr<UserStreams> streams = streams_of(*output.device(), run.chip());
        for (size_t i = 0; i < users.size(); ++i) {
            // On a card, an id that no core has matches nothing.
            if (users[i] < kSampledUsers) {
                streams->restart(static_cast<size_t>(users[i]), static_cast<uint32_t>(values[i]));
            }
        }
        const Lane zero = 0;
        run.result().write({0, 0, 0, 1, 1}, &zero, 1);
    }
};

}  // namespace

Tensor Sampling::results() const {
    require_floats_of_rank("the values", input_values_tensor, 4);
    const Shape& shape = input_values_tensor.logical_shape();
    CARD_REQUIRES(matrix_count(shape) == 1 && shape[2] != 0 && shape[2] <= kSampledUsers && shape[3] >= kMostCandidates,
                  "the values must be [1, 1, from 1 to 32 users, at least 32], but are {}", shape);
    require_integers("the indices", input_indices_tensor, 1);
    require_integers("k", k, 1);
    CARD_REQUIRES(input_indices_tensor.logical_shape() == shape,
                  "Input values and indices must have the same shape, but are {} and {}", shape,
                  input_indices_tensor.logical_shape());
    for (const auto& [name, setting] : {std::pair("k", &k), std::pair("p", &p), std::pair("temp", &temp)}) {
        CARD_REQUIRES(setting->logical_shape() == Shape({shape[2]}), "{} must have shape [{}], but is {}", name,
                      shape[2], setting->logical_shape());
    }
    const DataType dtype = result_dtype(std::nullopt, output_tensor, DataType::UINT32);
    CARD_REQUIRES(dtype == DataType::UINT32 || dtype == DataType::INT32,
                  "Only UINT32 & INT32 dtypes are supported for outputs, but it is {}", dtype);
    return make_output(kOp.name, input_values_tensor, {{1, 1, 1, shape[2]}, dtype, Layout::ROW_MAJOR}, std::nullopt,
                       output_tensor);
}

void Sampling::run(const Run& run) const {
    const Pages& values = run[input_values_tensor];
    const uint32_t users = values.height();
    const std::shared_ptr<UserStreams> streams = streams_of(*input_values_tensor.device(), run.chip());
    const std::vector<double> counts = read_numbers(run[k]);
    const std::vector<double> cutoffs = read_numbers(run[p]);
    const std::vector<double> factors = read_numbers(run[temp]);
    std::vector<Lane> row(values.width());
    std::array<Lane, kSampledUsers> labels{};
    for (uint32_t user = 0; user < users; ++user) {
        TT_FATAL(counts[user] >= 1 && counts[user] <= kMostCandidates, "k must be from 1 to 32, but is {} for user {}",
                 counts[user], user);
        if (seed.value_or(0) != 0) {
            streams->restart(user, seed.value_or(0));
        }
        values.read({0, user, 0, 1, values.width()}, row.data(), row.size());
        const uint32_t position = sampled_position(row, static_cast<uint32_t>(counts[user]), cutoffs[user],
                                                   static_cast<float>(factors[user]), streams->draw(user));
        run[input_indices_tensor].read({0, user, position, 1, 1}, &labels[user], 1);
    }
    run.result().write({0, 0, 0, 1, users}, labels.data(), users);
}

}  // namespace tilework

namespace ttnn_builtin::ops {

using namespace tilework;

Tensor sampling(const Tensor& values, const Tensor& indices, const Tensor& k, const Tensor& p, const Tensor& temp,
                std::optional<uint32_t> seed, const std::optional<CoreRangeSet>& sub_core_grids,
                const OptionalTensor& output_tensor) {
    return launch(Sampling{values, indices, k, p, temp, seed, sub_core_grids, output_tensor});
}

Tensor manual_seed(const std::variant<uint32_t, Tensor>& seeds, MeshDevice* device,
                   const std::optional<std::variant<uint32_t, Tensor>>& user_ids,
                   const std::optional<CoreRangeSet>& sub_core_grids) {
    constexpr std::string_view op = ManualSeed::kOp.name;
    ManualSeed call{seeds, user_ids, sub_core_grids, {}};
    CARD_REQUIRES(call.seed_tensor() != nullptr || device != nullptr,
                  "manual_seed: Device must be provided when seeds is a uint32_t value.");
    const Tensor* given = call.seed_tensor() != nullptr ? call.seed_tensor() : call.user_tensor();
    const OutputSpec spec{{1}, DataType::UINT32, Layout::ROW_MAJOR};
    call.output = given != nullptr ? make_output(op, *given, spec, DRAM_MEMORY_CONFIG)
                                   : new_tensor(op, spec.shape, spec.dtype, spec.layout, device, std::nullopt);
    return launch(std::move(call));
}

}  // namespace ttnn_builtin::ops
