// Shapes that are not their own bounds: convex quadrilaterals and masks.
#pragma once

#include <memory>
#include <vector>

#include "../mask.hpp"
#include "shapes.hpp"

namespace ioukit::ops {

// Each row is four x, y pairs.
std::unique_ptr<Shapes> make_quads(const double* rows, size_t count);

// A mask's spans run along lines of `line` pixels, laid end to end: the rows or the columns.
struct Runs {
    Spans spans;
    int64_t line;
};

std::unique_ptr<Shapes> make_masks(std::vector<Runs> masks);

}  // namespace ioukit::ops
