// Finds the pairs of a detection and a reference object that could match.
#pragma once

#include "order.hpp"
#include "shapes.hpp"

namespace ioukit {

// Rows in the order of their cells, and the cell of each. Only a cell's own members meet.
struct Members {
    const int32_t* rows;
    const int64_t* cells;
    size_t count;
};

// In the order of the detections given, and for each in the order of the references.
struct Pairs {
    Rows detections, references;
    std::vector<double> overlaps;
};

// The pairs whose overlap is `least` or more. `crowds` has a flag for each reference row.
Pairs find_pairs(Overlap& overlap, const Members& references, const Members& detections,
                 const bool* crowds, double least);

}  // namespace ioukit
