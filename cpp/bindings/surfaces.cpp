#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>

#include "../distances.hpp"
#include "../surface.hpp"
#include "common.hpp"

namespace ioukit {
namespace {

auto distances_to(const Surface& self, const Surface& other, std::array<double, 3> spacing,
                  double limit) {
    DistanceHistogram found = without_gil(self.spans.size() * 16, [&] {
        return directed_distances(self, other, Spacing{spacing}, limit);
    });
    return std::pair(to_numpy(std::move(found.distances)), to_numpy(std::move(found.weights)));
}

}  // namespace

void bind_surfaces(nb::module_& module) {
    nb::class_<Surface>(module, "Surface")
        .def_prop_ro("size", [](const Surface& self) { return area(self.spans); })
        .def("within",
             [](const Surface& self, Point low, Point high) {
                 if (!self.weights.empty()) throw std::invalid_argument("the points have weights");
                 return Surface{cropped(self.spans, {low, high}), {}};
             })
        .def("distances_to", distances_to, "other"_a, "spacing"_a, "limit"_a);
    module.def(
        "border_pixels",
        [](const Mask& mask, int dimensions) {
            return without_gil(mask.spans.size(),
                               [&] { return border_pixels(mask, checked_dimensions(dimensions)); });
        },
        "mask"_a, "dimensions"_a);
    module.def(
        "mixed_cells",
        [](const Mask& mask, int dimensions, const Column<double>& table) {
            const std::vector<double> areas(table.data(), table.data() + table.size());
            return without_gil(mask.spans.size() * 4, [&] {
                return mixed_cells(mask, checked_dimensions(dimensions), areas);
            });
        },
        "mask"_a, "dimensions"_a, "areas"_a.noconvert());
}

}  // namespace ioukit
