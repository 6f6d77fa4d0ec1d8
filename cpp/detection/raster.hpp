// Fills a polygon with the very pixels that COCO's tools give it.
#pragma once

#include "../mask.hpp"

namespace ioukit {

// `points` holds x, y pairs, finite and within 1e8. The spans are as rle.hpp describes them.
Spans rasterise(const double* points, size_t count, int64_t height, int64_t width);

}  // namespace ioukit
