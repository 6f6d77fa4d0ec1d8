#include "regions.hpp"

#include <typeinfo>

#include "../detection/convex.hpp"
#include "../detection/rle.hpp"

namespace ioukit::ops {
namespace {

// `Outline` is whatever `shared_area` takes.
template <class Outline>
class Regions final : public Shapes {
public:
    void add(Outline outline, double area, const Bounds& bounds) {
        outlines_.push_back(std::move(outline));
        areas_.push_back(area);
        bounds_.push_back(bounds);
    }

    size_t size() const override { return outlines_.size(); }
    bool fits(const Shapes& other) const override { return typeid(other) == typeid(*this); }
    Bounds bounds(size_t i) const override { return bounds_[i]; }

    double overlap(size_t i, const Shapes& shapes, size_t j) const override {
        const auto& other = static_cast<const Regions&>(shapes);
        if (apart(bounds_[i], other.bounds_[j])) return 0;
        const auto shared = static_cast<double>(shared_area(outlines_[i], other.outlines_[j]));
        return ratio(shared, areas_[i] + other.areas_[j] - shared);
    }

private:
    // One branch that is nearly always taken, instead of four that cannot be foreseen.
    static bool apart(const Bounds& a, const Bounds& b) {
        const auto shared = [&](int axis) {
            return std::min(a.stop[axis], b.stop[axis]) - std::max(a.start[axis], b.start[axis]);
        };
        return std::min(shared(0), shared(1)) <= 0;
    }

    std::vector<Outline> outlines_;
    std::vector<double> areas_;
    std::vector<Bounds> bounds_;
};

}  // namespace

std::unique_ptr<Shapes> make_quads(const double* rows, size_t count) {
    auto quads = std::make_unique<Regions<Quad>>();
    for (size_t i = 0; i < count; ++i) {
        const Quad quad(rows + 8 * i);
        quads->add(quad, quad.area, {{quad.low.x, quad.low.y}, {quad.high.x, quad.high.y}});
    }
    return quads;
}

std::unique_ptr<Shapes> make_masks(std::vector<Runs> masks) {
    auto regions = std::make_unique<Regions<Spans>>();
    for (Runs& mask : masks) {
        const auto [x, y, width, height] = enclosing_box(mask.spans, mask.line);
        const auto pixels = static_cast<double>(area(mask.spans));
        regions->add(std::move(mask.spans), pixels, {{x, y}, {x + width, y + height}});
    }
    return regions;
}

}  // namespace ioukit::ops
