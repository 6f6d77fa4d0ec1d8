// The one matcher: each detection in turn takes a reference object, at every threshold.
#pragma once

#include "order.hpp"

namespace ioukit {

struct Contest {
    // Candidates for each contender, best score first: those from starts[i] to starts[i + 1].
    const int64_t* starts;
    size_t contenders;
    const int32_t* references;
    const double* overlaps;
    const bool* claims;  // for each contender: whether what it takes is gone for the next
    // For each reference object:
    const bool* ignored;  // it is taken only when no other is to be had
    const bool* crowds;   // it can be taken again and again
    size_t reference_count;
};

// COCO takes the best free object. VOC takes the best, and has nothing if that one is gone.
enum class Rule { kCoco, kVoc };

// For each threshold a row, with each contender's object or -1.
Rows match_greedily(const Contest& contest, const std::vector<double>& thresholds, Rule rule);

}  // namespace ioukit
