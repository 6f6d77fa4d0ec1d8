#include "order.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace ioukit {
namespace {

// An integer that rises as the score falls.
uint64_t falling_key(double score) {
    score += 0.0;  // -0 is 0.
    uint64_t bits;
    std::memcpy(&bits, &score, sizeof bits);
    return bits >> 63 ? bits : ~bits ^ (uint64_t{1} << 63);
}

}  // namespace

Rows grouped(const int32_t* rows, size_t count, const int32_t* keys, size_t key_count) {
    std::vector<size_t> next(key_count + 1);
    for (size_t i = 0; i < count; ++i) ++next[keys[rows[i]] + 1];
    std::partial_sum(next.begin(), next.end(), next.begin());
    Rows sorted(count);
    for (size_t i = 0; i < count; ++i) sorted[next[keys[rows[i]]]++] = rows[i];
    return sorted;
}

// A radix sort on the upper half of the keys, after which few neighbours still need comparing.
Rows by_falling_score(const int32_t* rows, size_t count, const double* scores) {
    constexpr int kDigitBits = 11;
    constexpr uint64_t kDigitMask = (1 << kDigitBits) - 1;
    std::vector<uint64_t> items(count), spare(count);
    for (size_t i = 0; i < count; ++i)
        items[i] = falling_key(scores[rows[i]]) >> 31 << 31 | static_cast<uint32_t>(rows[i]);
    for (int shift = 31; shift < 64; shift += kDigitBits) {
        std::vector<size_t> next(kDigitMask + 2);
        for (const uint64_t item : items) ++next[(item >> shift & kDigitMask) + 1];
        std::partial_sum(next.begin(), next.end(), next.begin());
        for (const uint64_t item : items) spare[next[item >> shift & kDigitMask]++] = item;
        items.swap(spare);
    }
    Rows sorted(count);
    for (size_t i = 0; i < count; ++i) sorted[i] = static_cast<int32_t>(items[i] & 0x7fffffff);
    const auto higher = [&](int32_t a, int32_t b) {
        return falling_key(scores[a]) < falling_key(scores[b]);
    };
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && items[end] >> 31 == items[begin] >> 31) ++end;
        const auto first = sorted.begin() + begin, last = sorted.begin() + end;
        if (!std::is_sorted(first, last, higher)) std::stable_sort(first, last, higher);
    }
    return sorted;
}

}  // namespace ioukit
