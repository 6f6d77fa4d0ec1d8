// The one sort that serves all thresholds, size ranges and caps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace ioukit {

using Rows = std::vector<int32_t>;

// `rows` in the order of their keys, which lie below `key_count`. Equal keys keep their order.
Rows grouped(const int32_t* rows, size_t count, const int32_t* keys, size_t key_count);

// `rows` by falling score. Equal scores keep their order.
Rows by_falling_score(const int32_t* rows, size_t count, const double* scores);

}  // namespace ioukit
