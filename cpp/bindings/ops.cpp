#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/unique_ptr.h>

#include "../ops/boxes.hpp"
#include "../ops/suppression.hpp"
#include "common.hpp"

namespace ioukit {
namespace {

using ops::Shapes;
using Rows = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

template <int Dimensions>
using Output = nb::ndarray<double, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;

void require(bool holds, const char* otherwise) {
    if (!holds) throw std::invalid_argument(otherwise);
}

std::unique_ptr<Shapes> boxes(const Rows& rows, ops::Measure measure) {
    require_aligned(rows);
    require(rows.shape(1) == 4 || rows.shape(1) == 6, "a box has 4 or 6 numbers");
    const int axes = static_cast<int>(rows.shape(1) / 2);
    return without_gil(rows.size(),
                       [&] { return ops::make_boxes(rows.data(), rows.shape(0), axes, measure); });
}

void pairwise(const Shapes& first, const Shapes& second, size_t start, const Output<2>& out) {
    require_aligned(out);
    require(first.fits(second), "the shapes are of different kinds");
    const size_t rows = out.shape(0);
    require(start <= first.size() && rows <= first.size() - start && out.shape(1) == second.size(),
            "the output does not fit the shapes");
    without_gil(out.size(), [&] { first.fill(start, start + rows, second, out.data()); });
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
                                                  const std::optional<Column<int64_t>>& groups,
                                                  ops::Method method, double iou, double sigma,
                                                  double least_score) {
    require_aligned(scores);
    if (groups) require_aligned(*groups);
    require(shapes.size() < UINT32_MAX, "there are too many shapes");
    require(scores.size() == shapes.size() && (!groups || groups->size() == shapes.size()),
            "the lengths differ");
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
    module.def("pairwise", pairwise, "first"_a, "second"_a, "start"_a, "out"_a.noconvert());
    module.def("aligned", aligned, "first"_a, "second"_a);
    module.def("suppress", suppress, "shapes"_a, "scores"_a.noconvert(),
               "groups"_a.noconvert().none(), "method"_a, "iou"_a, "sigma"_a, "least_score"_a);
}

}  // namespace ioukit
