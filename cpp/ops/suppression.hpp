// Non-maximum suppression, hard and soft, in memory that is linear in the number of shapes.
#pragma once

#include <cstdint>
#include <vector>

#include "shapes.hpp"

namespace ioukit::ops {

enum class Method { kHard, kLinear, kGaussian };

// What a kept shape does to those whose IoU with it is above `iou`: hard drops them, linear
// multiplies their scores by 1 - IoU, and Gaussian by exp(-IoU² / sigma).
struct Rule {
    Method method;
    double iou, sigma;
    double least_score;  // a shape is dropped below this
};

struct Kept {
    std::vector<int64_t> indices;
    std::vector<double> scores;
};

// Best first, and equal scores by their index. Only shapes of one group act on each other; without
// `groups`, all do. Groups are numbered below the count of shapes. The soft methods need scores
// that are not negative.
Kept suppress(const Shapes& shapes, const double* scores, const int32_t* groups, const Rule& rule);

}  // namespace ioukit::ops
