#include "tilework/tensor/numerics_probe.hpp"

#include <cmath>

#include "tilework/base/per_thread.hpp"
#include "tilework/device/mesh_state.hpp"
#include "tilework/queue/trial_run.hpp"
#include "tilework/tensor/access.hpp"
#include "tilework/tile/card_math.hpp"

namespace tilework {
namespace {

std::function<void(const OpError&)>& probe_callback() { return per_thread<std::function<void(const OpError&)>>(); }

/// Trial runs are not themselves probed.
class Trials {
public:
    Trials() : callback_(std::exchange(probe_callback(), nullptr)), outer_(override_numerics(std::nullopt)) {}
    ~Trials() {
        override_numerics(outer_);
        probe_callback() = std::move(callback_);
    }
    Trials(const Trials&) = delete;
    Trials& operator=(const Trials&) = delete;

    void report(const OpError& error) const { callback_(error); }

private:
    std::function<void(const OpError&)> callback_;
    std::optional<Numerics> outer_;
};

/// Moves every chip's logical values to or from `lanes`.
void exchange_lanes(std::string_view op, const Tensor& tensor, Access access, std::vector<Lane>& lanes) {
    const size_t volume = tensor.logical_volume();
    lanes.resize(volume * tensor.shard_count());
    access_pages(op, tensor, access, [&](const Pages& pages, uint32_t shard) {
        for (uint64_t matrix = 0; matrix < matrix_count(pages.shape()); ++matrix) {
            const Block block{matrix, 0, 0, pages.height(), pages.width()};
            Lane* first = lanes.data() + shard * volume + matrix * block.rows * block.cols;
            if (access == Access::Read) {
                pages.read(block, first, block.cols);
            } else {
                pages.copying_from(pages).write(block, first, block.cols);
            }
        }
    });
}

}  // namespace

void probe_numerics(std::function<void(const OpError&)> callback) { probe_callback() = std::move(callback); }

bool is_probing_numerics() { return probe_callback() != nullptr; }

double relative_error(std::span<const float> actual, std::span<const float> expected) {
    TT_FATAL(actual.size() == expected.size(), "{} values cannot be compared with {}", actual.size(), expected.size());
    double errors = 0;
    double squares = 0;
    for (size_t i = 0; i < actual.size(); ++i) {
        const double got = actual[i];
        const double wanted = expected[i];
        if (std::isfinite(got) && std::isfinite(wanted)) {
            errors += (got - wanted) * (got - wanted);
            squares += wanted * wanted;
        } else if (got != wanted && !(std::isnan(got) && std::isnan(wanted))) {
            return INFINITY;
        }
    }
    return errors == 0 ? 0 : std::sqrt(errors / squares);
}

void probe_op(std::string_view op, std::span<const Tensor> changed, const Tensor& output, FunctionRef<void()> run) {
    const Trials trials;
    const auto run_as_card = [&] {
        override_numerics(Numerics{true});
        run();
    };
    if (!is_floating_point(output.dtype()) ||
        output.device()->state().dispatcher(op)->is_capturing(QueueScope::current())) {
        run_as_card();
        return;
    }
    std::vector<std::vector<Lane>> before(changed.size());
    const auto exchange_changed = [&](Access access) {
        for (size_t i = 0; i < changed.size(); ++i) {
            exchange_lanes(op, changed[i], access, before[i]);
        }
    };
    const auto result_under = [&](const Numerics& numerics) {
        const TrialRun trial;
        override_numerics(numerics);
        run();
        std::vector<Lane> result;
        exchange_lanes(op, output, Access::Read, result);
        exchange_changed(Access::Write);
        return result;
    };
    exchange_changed(Access::Read);
    const std::vector<Lane> fast = result_under({});
    OpError error{std::string(op), output.logical_shape(), relative_error(result_under({true}), fast), 0, 0, 0};
    if (error.as_asked != 0) {
        error.with_all_phases = relative_error(result_under({true, true, false}), fast);
        error.with_wide_dst = relative_error(result_under({true, false, true}), fast);
        error.with_both = relative_error(result_under({true, true, true}), fast);
    }
    run_as_card();
    trials.report(error);
}

}  // namespace tilework
