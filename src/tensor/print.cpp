#include "tilework/tensor/print.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <mutex>

#include "tilework/base/process.hpp"
#include "tilework/base/text.hpp"
#include "tilework/tensor/access.hpp"
#include "tilework/tensor/values.hpp"

namespace tilework {
namespace {

constexpr uint32_t kEdgeItems = 2;
constexpr std::string_view kOpening = "ttnn.Tensor(";

struct PrintOptions {
    std::string profile = "short";
    std::optional<bool> scientific;
    int precision = 4;
};

struct SharedPrintOptions {
    std::mutex mutex;
    PrintOptions options;
};

PrintOptions current_print_options() {
    auto& shared = per_process<SharedPrintOptions>();
    const std::scoped_lock lock(shared.mutex);
    return shared.options;
}

/// Reads only the values that are shown: first the text around them, then they themselves in one notation.
class TensorPrinter {
public:
    TensorPrinter(const Pages& pages, const PrintOptions& options) : pages_(pages), options_(options) {}

    std::string print() {
        visit(0);
        const bool scientific = options_.scientific.value_or(wants_scientific());
        std::string text = before_values_.front();
        for (size_t i = 0; i < values_.size(); ++i) {
            text += format(values_[i], scientific) + before_values_[i + 1];
        }
        return text;
    }

private:
    void visit(size_t axis) {
        const Shape& shape = pages_.shape();
        if (axis == shape.rank()) {
            read_value();
            return;
        }
        const size_t below = shape.rank() - axis - 1;
        const std::string separator = below == 0 ? ", "
                                                 : "," + std::string(std::min<size_t>(below, 2), '\n') +
                                                       std::string(kOpening.size() + axis + 1, ' ');
        const uint32_t size = shape.view()[axis];
        before_values_.back() += '[';
        for (uint32_t i = 0; i < size; ++i) {
            before_values_.back() += i == 0 ? "" : separator;
            if (options_.profile == "short" && i == kEdgeItems && size > 2 * kEdgeItems) {
                before_values_.back() += (below == 0 ? " ..." : "...") + separator;
                i = size - kEdgeItems;
            }
            position_[axis] = i;
            visit(axis + 1);
        }
        before_values_.back() += ']';
    }

    void read_value() {
        const size_t rank = pages_.shape().rank();
        const auto along = [&](size_t n) { return n <= rank ? static_cast<uint32_t>(position_[rank - n]) : 0; };
        Lane lane = 0;
        pages_.read({matrix_at(pages_.shape(), position_), along(2), along(1), 1, 1}, &lane, 1);
        values_.push_back(value_of(lane, pages_.kind()));
        before_values_.emplace_back();
    }

    bool wants_scientific() const {
        return std::ranges::any_of(values_, [](double value) {
            const double size = std::abs(value);
            return std::isfinite(size) && size != 0 && (size < 1e-4 || size > 1e8);
        });
    }

    std::string format(double value, bool scientific) const {
        if (pages_.kind() != LaneKind::Float) {
            return fmt::format("{:5.0f}", value);
        }
        return scientific ? fmt::format("{:>{}.{}e}", value, options_.precision + 7, options_.precision)
                          : fmt::format("{:>{}.{}f}", value, options_.precision + 3, options_.precision);
    }

    const Pages& pages_;
    const PrintOptions& options_;
    Index position_{};
    std::vector<double> values_;
    std::vector<std::string> before_values_{""};
};

}  // namespace

void set_print_options(const std::string& profile, std::optional<bool> scientific, std::optional<int> precision) {
    std::string lowered = profile;
    std::ranges::transform(lowered, lowered.begin(), [](unsigned char letter) { return std::tolower(letter); });
    CARD_REQUIRES(lowered == "short" || lowered == "full" || lowered == "empty",
                  "set_printoptions: the profile is '{}', but must be short, full or empty", profile);
    const int digits = precision.value_or(PrintOptions().precision);
    CARD_REQUIRES(digits >= 0 && digits <= 50, "set_printoptions: the precision is {}, but must be from 0 to 50",
                  digits);
    auto& shared = per_process<SharedPrintOptions>();
    const std::scoped_lock lock(shared.mutex);
    shared.options = {lowered, scientific, digits};
}

}  // namespace tilework

namespace ttnn {

std::string Tensor::write_to_string() const {
    const auto framed = [&](const std::string& values) {
        return fmt::format("{}{}, shape={}, dtype={}, layout={})", tilework::kOpening, values, logical_shape(), dtype(),
                           layout());
    };
    const tilework::PrintOptions options = tilework::current_print_options();
    if (!is_allocated() || options.profile == "empty") {
        return framed(is_allocated() ? "..." : "<buffer is not allocated>");
    }
    std::vector<std::string> shards;
    tilework::access_pages("print", *this, tilework::Access::Read,
                           [&](const tilework::Pages& pages, uint32_t /*shard*/) {
                               shards.push_back(framed(tilework::TensorPrinter(pages, options).print()));
                           });
    return tilework::join(shards, "\n");
}

void Tensor::print() const { fmt::print("{}\n", write_to_string()); }

}  // namespace ttnn
