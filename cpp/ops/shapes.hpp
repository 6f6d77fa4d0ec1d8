// What overlaps and suppression need to know of a set of shapes, whatever their kind.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>

namespace ioukit::ops {

constexpr int kMostAxes = 3;

// An axis-aligned region with its borders. A flat shape leaves the last axis at 0.
struct Bounds {
    std::array<double, kMostAxes> start{}, stop{};
};

// Wherever a method takes another set, it must be one that `fits` this one.
class Shapes {
public:
    virtual ~Shapes() = default;
    virtual size_t size() const = 0;
    virtual bool fits(const Shapes& other) const = 0;
    virtual double overlap(size_t i, const Shapes& other, size_t j) const = 0;
    virtual Bounds bounds(size_t i) const = 0;

    // Any shape whose IoU with shape i exceeds `iou` starts by this region's stop, and stops at its
    // start or later. The two may have crossed.
    virtual Bounds reach(size_t i, double /*iou*/) const { return bounds(i); }

    // Writes the matrix of overlaps, a row for each shape of this set.
    virtual void fill(const Shapes& other, double* out) const {
        const size_t rows = size(), columns = other.size();
        for (size_t i = 0; i < rows; ++i) {
            for (size_t j = 0; j < columns; ++j) *out++ = overlap(i, other, j);
        }
    }
};

// 0 / 0 is 0. A maximum, unlike a branch, lets loops over this be vectorised.
inline double ratio(double part, double whole) {
    return part / std::max(whole, std::numeric_limits<double>::denorm_min());
}

}  // namespace ioukit::ops
