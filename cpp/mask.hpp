// A set of pixels, held as sorted spans along x, so that its cost follows its surface.
//
// A pixel's position packs z, y and x into one integer. Moving a mask along any axis is then an
// addition, and every set operation is a merge of two sorted lists. Each axis has room for twice
// the largest image, so what is moved over an edge never lands on a pixel of another row.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "label_image.hpp"

namespace ioukit {

constexpr int kAxisBits = 21;
constexpr int64_t kMaxExtent = 1'000'000;
constexpr int64_t kStepY = int64_t{1} << kAxisBits;
constexpr int64_t kStepZ = kStepY << kAxisBits;

using Point = std::array<int64_t, 3>;

inline int64_t pack(int64_t z, int64_t y, int64_t x) { return z * kStepZ + y * kStepY + x; }

inline Point unpack(int64_t position) {
    return {position >> (2 * kAxisBits), (position >> kAxisBits) & (kStepY - 1),
            position & (kStepY - 1)};
}

struct Span {
    int64_t start, stop;
    int64_t length() const { return stop - start; }
};

using Spans = std::vector<Span>;

// Both corners belong to the box.
struct Box {
    Point low{kStepY, kStepY, kStepY};
    Point high{-1, -1, -1};
    int64_t extent(int axis) const { return high[axis] - low[axis] + 1; }
};

// Spans are sorted, never touch each other, and lie inside an image.
struct Mask {
    Spans spans;
};

void require_within_extent(const LabelImage& image, Point origin);

// One mask for each id but `skip`, sorted by id. `origin` is where the image's first pixel lies.
std::vector<std::pair<int64_t, Mask>> split_labels(const LabelImage& image, Point origin,
                                                   std::optional<int64_t> skip);

Box bounds(const Spans& spans);
int64_t area(const Spans& spans);

// How many unbroken stretches the mask has along z, y and x.
Point count_runs(const Spans& spans);

Spans moved(Spans spans, int64_t shift);
Spans cropped(const Spans& spans, const Box& box);

// Calls visit(index in a, index in b, shared span) for each pair of spans that could meet. If the
// two do not, the shared span has no positive length: that spares callers that only add a branch.
template <class A, class B, class Visit>
void for_each_shared(const A& a, const B& b, int64_t shift, Visit visit) {
    for (size_t i = 0, j = 0; i < a.size() && j < b.size();) {
        const int64_t a_stop = a[i].stop, b_stop = b[j].stop + shift;
        visit(i, j, Span{std::max(a[i].start, b[j].start + shift), std::min(a_stop, b_stop)});
        i += a_stop <= b_stop;
        j += b_stop <= a_stop;
    }
}

// `shift` moves the second operand.
Spans intersect(const Spans& a, const Spans& b, int64_t shift = 0);
Spans unite(const Spans& a, const Spans& b, int64_t shift = 0);
Spans subtract(const Spans& a, const Spans& b);
int64_t shared_area(const Spans& a, const Spans& b, int64_t shift = 0);

// For each span of `a`, how many of its pixels lie in `b`.
std::vector<int64_t> covered_lengths(const Spans& a, const Spans& b);

}  // namespace ioukit
