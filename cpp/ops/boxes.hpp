// Axis-aligned boxes.
#pragma once

#include <memory>

#include "shapes.hpp"

namespace ioukit::ops {

enum class Measure { kIou, kGeneralized, kDistance, kComplete };

// Each row is the least corner and then the greatest, on 2 or 3 axes. The rows are copied.
std::unique_ptr<Shapes> make_boxes(const double* rows, size_t count, int axes, Measure measure);

}  // namespace ioukit::ops
