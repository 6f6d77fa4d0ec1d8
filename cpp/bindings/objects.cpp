#include "../objects.hpp"

#include <nanobind/stl/array.h>

#include "../exact_sums.hpp"
#include "../matching.hpp"
#include "common.hpp"

namespace ioukit {
namespace {

using DigitRows = nb::ndarray<const int64_t, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu>;

Array<int64_t> sums(const Pixels& labels, const Pixels& values) {
    const LabelImage image = label_image(labels);
    require_aligned(values);
    for (size_t axis = 0; axis < 3; ++axis) {
        if (values.shape(axis) != labels.shape(axis))
            throw std::invalid_argument("the shapes differ");
    }
    const int64_t slice = values.stride(0), row = values.stride(1), column = values.stride(2);
    std::vector<int64_t> found;
    with_type<uint8_t, uint16_t, int16_t, float, double>(values.dtype(), [&](auto zero) {
        const auto* first = static_cast<const decltype(zero)*>(values.data());
        const auto value = [=](int64_t z, int64_t y, int64_t x) {
            return first[z * slice + y * row + x * column];
        };
        found = without_gil(labels.size(), [&] { return object_sums(image, value); });
    });
    return to_numpy(std::move(found), 3);
}

Array<double> rounded(const DigitRows& rows) {
    return to_numpy(rounded_sums(rows.data(), rows.shape(0)));
}

Array<int64_t> extents(const Pixels& labels) {
    const LabelImage image = label_image(labels);
    return to_numpy(without_gil(labels.size() / 16, [&] { return object_extents(image); }),
                    kExtentColumns);
}

Array<int64_t> moments(const Pixels& labels, Point origin) {
    const LabelImage image = label_image(labels);
    return to_numpy(without_gil(labels.size() / 16, [&] { return object_moments(image, origin); }),
                    kMomentColumns);
}

Array<int64_t> match(const Column<int64_t>& rows, const Column<int64_t>& columns,
                     const Column<double>& weights, bool most_pairs) {
    if (rows.size() != columns.size() || rows.size() != weights.size())
        throw std::invalid_argument("the lengths differ");
    const Edges edges{rows.data(), columns.data(), weights.data(), rows.size()};
    return to_numpy(without_gil(edges.count, [&] { return best_matching(edges, most_pairs); }));
}

}  // namespace

void bind_objects(nb::module_& module) {
    module.def("object_extents", extents, "labels"_a.noconvert());
    module.def("object_moments", moments, "labels"_a.noconvert(), "origin"_a);
    module.def("rounded_sums", rounded, "rows"_a.noconvert());
    module.def("object_sums", sums, "labels"_a.noconvert(), "values"_a.noconvert());
    module.def("best_matching", match, "rows"_a.noconvert(), "columns"_a.noconvert(),
               "weights"_a.noconvert(), "most_pairs"_a);
}

}  // namespace ioukit
