// Sums that do not depend on the order of their terms, so that no chunking changes a bit of them.
//
// A sum is a fixed-point number wide enough for any double. Its digits have 32 bits each, and are
// held in 64, so that carries can wait. Tables have rows of id, place and digit, sorted by the
// first two; two tables add digit by digit.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>

#include "flat_map.hpp"
#include "label_image.hpp"

namespace ioukit {

constexpr int kDigitBits = 32;
constexpr int64_t kDigitMask = (int64_t{1} << kDigitBits) - 1;
constexpr int kPlaceOfOnes = 34;

using Digits = FlatMap<IdPair, int64_t>;  // by id and place

// The sum of one run of doubles. NaN and infinity count as 2^1024 or more, and round to infinity.
class RunSum {
public:
    void add(double value) {
        uint64_t bits;
        std::memcpy(&bits, &value, sizeof bits);
        if (bits << 1 == 0) return;
        const int exponent = static_cast<int>(bits >> 52 & 0x7FF);
        const uint64_t mantissa = (bits << 12 >> 12) | uint64_t{exponent != 0} << 52;
        const int lowest_bit = std::max(exponent, 1) - 1075 + kPlaceOfOnes * kDigitBits;
        const int place = lowest_bit / kDigitBits, shift = lowest_bit % kDigitBits;
        const int64_t sign = bits >> 63 && exponent != 0x7FF ? -1 : 1;
        const auto upper = static_cast<int64_t>(mantissa >> (kDigitBits - shift));
        digits_[place] += sign * static_cast<int64_t>(mantissa << shift & kDigitMask);
        digits_[place + 1] += sign * (upper & kDigitMask);
        digits_[place + 2] += sign * (upper >> kDigitBits);
        first_ = std::min(first_, place);
        last_ = std::max(last_, place + 2);
    }

    // Adds the sum to an object's, and starts anew.
    void move_to(Digits& sums, int64_t id);

private:
    static constexpr int kPlaces = 68;
    std::array<int64_t, kPlaces> digits_{};
    int first_ = kPlaces, last_ = -1;
};

// The table of these sums, with every carry made.
std::vector<int64_t> digit_table(Digits sums);

// For each id of a table in turn, its sum as a double.
std::vector<double> rounded_sums(const int64_t* rows, size_t count);

// The table of the sums of value(z, y, x) over each object. Id 0 is no object.
template <class Value>
std::vector<int64_t> object_sums(const LabelImage& image, Value value) {
    Digits sums;
    RunSum fractions;
    for_each_run(image, [&](int64_t id, int64_t z, int64_t y, int64_t start, int64_t stop) {
        if (id == 0) return;
        int64_t whole = 0;
        for (int64_t x = start; x < stop; ++x) {
            if constexpr (std::is_integral_v<decltype(value(z, y, x))>) {
                whole += value(z, y, x);
            } else {
                fractions.add(value(z, y, x));
            }
        }
        sums[{id, kPlaceOfOnes}] += whole;  // Even a sum of nothing but zeros gets a row.
        fractions.move_to(sums, id);
    });
    return digit_table(std::move(sums));
}

}  // namespace ioukit
