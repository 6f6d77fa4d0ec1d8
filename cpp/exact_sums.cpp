#include "exact_sums.hpp"

#include <cmath>
#include <utility>

namespace ioukit {
namespace {

// Leaves a digit from -2^31 up to 2^31, in which form a number has only one spelling.
int64_t take_carry(int64_t& digit) {
    const int64_t carry = (digit + (kDigitMask + 1) / 2) >> kDigitBits;
    digit -= carry * (kDigitMask + 1);
    return carry;
}

std::vector<int64_t> carried(const int64_t* rows, size_t count) {
    std::vector<int64_t> table;
    table.reserve(3 * count);
    int64_t carry = 0;
    for (const int64_t *row = rows, *end = rows + 3 * count; row != end; row += 3) {
        const bool is_last = row + 3 == end || row[3] != row[0];
        int64_t place = row[1], digit = row[2];
        do {
            digit += carry;
            carry = take_carry(digit);
            table.insert(table.end(), {row[0], place++, std::exchange(digit, 0)});
        } while (carry && (is_last || place < row[4]));
    }
    return table;
}

}  // namespace

void RunSum::move_to(Digits& sums, int64_t id) {
    int64_t carry = 0;
    for (int place = first_; place <= last_ || carry; ++place) {
        int64_t digit = carry + (place <= last_ ? std::exchange(digits_[place], 0) : 0);
        carry = take_carry(digit);
        if (digit) sums[{id, place}] += digit;
    }
    first_ = kPlaces;
    last_ = -1;
}

std::vector<int64_t> digit_table(Digits sums) {
    std::vector<int64_t> rows;
    rows.reserve(3 * sums.entries().size());
    for (const auto& [key, digit] : std::move(sums).sorted())
        rows.insert(rows.end(), {key.first, key.second, digit});
    return carried(rows.data(), rows.size() / 3);
}

std::vector<double> rounded_sums(const int64_t* rows, size_t count) {
    const std::vector<int64_t> table = carried(rows, count);
    std::vector<double> sums;
    for (size_t i = 0; i < table.size(); i += 3) {
        if (i == 0 || table[i] != table[i - 3]) sums.push_back(0);
        const int64_t place = std::clamp<int64_t>(table[i + 1], 0, 3 * kPlaceOfOnes);
        sums.back() += std::ldexp(static_cast<double>(table[i + 2]),
                                  static_cast<int>(place - kPlaceOfOnes) * kDigitBits);
    }
    return sums;
}

}  // namespace ioukit
