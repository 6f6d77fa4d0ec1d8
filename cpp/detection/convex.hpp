// Rotated boxes, held as convex quadrilaterals.
#pragma once

#include <array>

namespace ioukit {

struct Corner {
    double x, y;
};

struct Quad {
    // The convex hull of four x, y pairs, whatever their order.
    explicit Quad(const double* points);

    std::array<Corner, 4> corners;  // with the inside on their left; a triangle repeats one
    Corner low, high;               // of the enclosing box
    double area;
};

double shared_area(const Quad& a, const Quad& b);

}  // namespace ioukit
