#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "tilework/base/math.hpp"
#include "tilework/tile/columns.hpp"

namespace tilework {

/// Sums from which a mean and a biased variance follow. They are doubles, which survive the subtraction.
struct Moments {
    double count = 0;
    double sum = 0;
    double squares = 0;

    void add(const float* values, size_t size) {
        count += static_cast<double>(size);
        for (size_t i = 0; i < size; ++i) {
            const double value = values[i];
            sum += value;
            squares += value * value;
        }
    }
    void add(const Moments& other) {
        count += other.count;
        sum += other.sum;
        squares += other.squares;
    }
    double mean() const { return sum / count; }
    double variance() const { return std::max(squares / count - mean() * mean(), 0.0); }
    float inverse_deviation(float epsilon) const { return static_cast<float>(1 / std::sqrt(variance() + epsilon)); }
};

/// Gathers the moments of each column of some blocks.
class ColumnMoments {
public:
    explicit ColumnMoments(size_t cols) : sums_(round_up(cols, kLaneGroup)), squares_(sums_.size()) {}

    void add(const LaneBlock& block) {
        add_column_moments(block, sums_.data(), squares_.data());
        rows_ += static_cast<double>(block.rows);
    }

    Moments of_columns(size_t first, size_t count) const {
        Moments total;
        for (size_t col = first; col < first + count; ++col) {
            total.add({rows_, sums_[col], squares_[col]});
        }
        return total;
    }

private:
    std::vector<double> sums_;
    std::vector<double> squares_;
    double rows_ = 0;
};

}  // namespace tilework
