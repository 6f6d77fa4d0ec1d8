#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/unique_ptr.h>

#include "../ops/boxes.hpp"
#include "../ops/regions.hpp"
#include "../ops/suppression.hpp"
#include "outlines.hpp"

namespace ioukit {
namespace {

using ops::Shapes;
using Output = nb::ndarray<double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

std::unique_ptr<Shapes> boxes(const Matrix<double>& rows, ops::Measure measure) {
    require_aligned(rows);
    require(rows.shape(1) == 4 || rows.shape(1) == 6, "a box has 4 or 6 numbers");
    const int axes = static_cast<int>(rows.shape(1) / 2);
    return without_gil(rows.size(),
                       [&] { return ops::make_boxes(rows.data(), rows.shape(0), axes, measure); });
}

std::unique_ptr<Shapes> quads(const Matrix<double>& rows) {
    require_aligned(rows);
    require(rows.shape(1) == 8, "a quadrilateral has 8 numbers");
    return without_gil(rows.size(), [&] { return ops::make_quads(rows.data(), rows.shape(0)); });
}

std::unique_ptr<Shapes> painted_masks(const Matrix<uint8_t>& pixels, int64_t line) {
    require(line > 0, "a line has at least one pixel");
    return without_gil(pixels.size() / 16, [&] {
        const auto each = static_cast<int64_t>(pixels.shape(1));
        std::vector<ops::Runs> masks;
        for (size_t i = 0; i < pixels.shape(0); ++i)
            masks.push_back({set_bytes(pixels.data() + i * each, each), line});
        return ops::make_masks(std::move(masks));
    });
}

std::unique_ptr<Shapes> outlined_masks(const OutlineArrays& arrays) {
    const Outlines outlines = as_outlines(arrays);
    return without_gil(outlines.count * 256, [&] {
        std::vector<ops::Runs> masks(outlines.count);
        for (size_t i = 0; i < masks.size(); ++i) {
            outlines.decode(i, masks[i].spans);
            masks[i].line = std::max<int64_t>(outlines.height(i), 1);
        }
        return ops::make_masks(std::move(masks));
    });
}

void pairwise(const Shapes& first, const Shapes& second, const Output& out) {
    require_aligned(out);
    require(first.fits(second), "the shapes are of different kinds");
    require(out.shape(0) == first.size() && out.shape(1) == second.size(),
            "the output does not fit the shapes");
    without_gil(out.size(), [&] { first.fill(second, out.data()); });
}

Array<double> aligned(const Shapes& first, const Shapes& second) {
    require(first.fits(second), "the shapes are of different kinds");
    require(first.size() == second.size(), "the lengths differ");
    std::vector<double> found(first.size());
    without_gil(found.size(), [&] {
        for (size_t i = 0; i < found.size(); ++i) found[i] = first.overlap(i, second, i);
    });
    return to_numpy(std::move(found));
}

std::pair<Array<int64_t>, Array<double>> suppress(const Shapes& shapes,
                                                  const Column<double>& scores,
                                                  const std::optional<Column<int32_t>>& groups,
                                                  ops::Method method, double iou, double sigma,
                                                  double least_score) {
    require_aligned(scores);
    if (groups) require_aligned(*groups);
    require(shapes.size() < INT32_MAX, "there are too many shapes");
    require(scores.size() == shapes.size() && (!groups || groups->size() == shapes.size()),
            "the lengths differ");
    if (groups) require_within(*groups, 0, shapes.size());
    require(iou >= 0 && sigma > 0, "the threshold or sigma is out of range");
    const ops::Rule rule{method, iou, sigma, least_score};
    ops::Kept kept = without_gil(shapes.size() * 16, [&] {
        return ops::suppress(shapes, scores.data(), groups ? groups->data() : nullptr, rule);
    });
    return {to_numpy(std::move(kept.indices)), to_numpy(std::move(kept.scores))};
}

}  // namespace

void bind_ops(nb::module_ module) {
    nb::enum_<ops::Measure>(module, "Measure")
        .value("iou", ops::Measure::kIou)
        .value("generalized", ops::Measure::kGeneralized)
        .value("distance", ops::Measure::kDistance)
        .value("complete", ops::Measure::kComplete);
    nb::enum_<ops::Method>(module, "Method")
        .value("hard", ops::Method::kHard)
        .value("linear", ops::Method::kLinear)
        .value("gaussian", ops::Method::kGaussian);
    nb::class_<Shapes>(module, "Shapes").def("__len__", &Shapes::size);
    module.def("boxes", boxes, "rows"_a.noconvert(), "measure"_a);
    module.def("quads", quads, "rows"_a.noconvert());
    module.def("painted_masks", painted_masks, "pixels"_a.noconvert(), "line"_a);
    module.def("outlined_masks", outlined_masks, "outlines"_a.noconvert());
    module.def("pairwise", pairwise, "first"_a, "second"_a, "out"_a.noconvert());
    module.def("aligned", aligned, "first"_a, "second"_a);
    module.def("suppress", suppress, "shapes"_a, "scores"_a.noconvert(),
               "groups"_a.noconvert().none(), "method"_a, "iou"_a, "sigma"_a, "least_score"_a);
}

}  // namespace ioukit
