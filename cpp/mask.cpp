#include "mask.hpp"

#include <algorithm>

#include "flat_map.hpp"

namespace ioukit {

void require_within_extent(const LabelImage& image, Point origin) {
    for (int axis = 0; axis < 3; ++axis) {
        if (origin[axis] < 0 || origin[axis] > kMaxExtent - image.shape[axis]) {
            throw std::invalid_argument("the image is too long for a mask");
        }
    }
}

std::vector<std::pair<int64_t, Mask>> split_labels(const LabelImage& image, Point origin,
                                                   std::optional<int64_t> skip) {
    require_within_extent(image, origin);
    FlatMap<int64_t, Spans> found;
    for_each_run(image, [&](int64_t id, int64_t z, int64_t y, int64_t start, int64_t stop) {
        if (id == skip) return;
        const int64_t row = pack(z + origin[0], y + origin[1], origin[2]);
        found[id].push_back({row + start, row + stop});
    });
    std::vector<std::pair<int64_t, Mask>> masks;
    for (auto& [id, spans] : std::move(found).sorted()) {
        spans.shrink_to_fit();
        masks.emplace_back(id, Mask{std::move(spans)});
    }
    return masks;
}

Box bounds(const Spans& spans) {
    Box box;
    for (const Span& span : spans) {
        const Point first = unpack(span.start);
        const Point last{first[0], first[1], first[2] + span.length() - 1};
        for (int axis = 0; axis < 3; ++axis) {
            box.low[axis] = std::min(box.low[axis], first[axis]);
            box.high[axis] = std::max(box.high[axis], last[axis]);
        }
    }
    return box;
}

int64_t area(const Spans& spans) {
    int64_t total = 0;
    for (const Span& span : spans) total += span.length();
    return total;
}

Point count_runs(const Spans& spans) {
    const int64_t size = area(spans);
    return {size - shared_area(spans, spans, kStepZ), size - shared_area(spans, spans, kStepY),
            static_cast<int64_t>(spans.size())};
}

Spans moved(Spans spans, int64_t shift) {
    for (Span& span : spans) span = {span.start + shift, span.stop + shift};
    return spans;
}

Spans cropped(const Spans& spans, const Box& box) {
    Spans kept;
    for (const Span& span : spans) {
        const auto [z, y, x] = unpack(span.start);
        if (z < box.low[0] || z > box.high[0] || y < box.low[1] || y > box.high[1]) continue;
        const int64_t first = std::max(x, box.low[2]);
        const int64_t last = std::min(x + span.length() - 1, box.high[2]);
        if (first <= last) kept.push_back({pack(z, y, first), pack(z, y, last) + 1});
    }
    return kept;
}

Spans intersect(const Spans& a, const Spans& b, int64_t shift) {
    Spans shared;
    shared.reserve(std::min(a.size(), b.size()));
    for_each_shared(a, b, shift, [&](size_t, size_t, Span span) {
        if (span.length() > 0) shared.push_back(span);
    });
    return shared;
}

Spans unite(const Spans& a, const Spans& b, int64_t shift) {
    Spans joined;
    joined.reserve(a.size() + b.size());
    for (size_t i = 0, j = 0; i < a.size() || j < b.size();) {
        const bool from_a = j == b.size() || (i < a.size() && a[i].start <= b[j].start + shift);
        const Span next = from_a ? a[i] : Span{b[j].start + shift, b[j].stop + shift};
        ++(from_a ? i : j);
        if (!joined.empty() && next.start <= joined.back().stop) {
            joined.back().stop = std::max(joined.back().stop, next.stop);
        } else {
            joined.push_back(next);
        }
    }
    return joined;
}

Spans subtract(const Spans& a, const Spans& b) {
    Spans rest;
    rest.reserve(a.size());
    size_t first = 0;
    for (Span span : a) {
        while (first < b.size() && b[first].stop <= span.start) ++first;
        for (size_t j = first; j < b.size() && b[j].start < span.stop; ++j) {
            if (b[j].start > span.start) rest.push_back({span.start, b[j].start});
            span.start = b[j].stop;
        }
        if (span.length() > 0) rest.push_back(span);
    }
    return rest;
}

int64_t shared_area(const Spans& a, const Spans& b, int64_t shift) {
    int64_t total = 0;
    for_each_shared(a, b, shift, [&](size_t, size_t, Span span) {
        total += std::max<int64_t>(span.length(), 0);
    });
    return total;
}

std::vector<int64_t> covered_lengths(const Spans& a, const Spans& b) {
    std::vector<int64_t> lengths(a.size());
    for_each_shared(a, b, 0, [&](size_t i, size_t, Span span) {
        lengths[i] += std::max<int64_t>(span.length(), 0);
    });
    return lengths;
}

}  // namespace ioukit
