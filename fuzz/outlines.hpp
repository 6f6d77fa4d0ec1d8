// What must hold for any mask that decodes.
#pragma once

#include <cstdlib>

#include "../cpp/detection/rle.hpp"

namespace ioukit {

inline void insist(bool holds) {
    if (!holds) std::abort();
}

inline void exercise(const Outlines& outlines, size_t row) {
    Spans spans, again;
    outlines.decode(row, spans);
    const int64_t pixels = outlines.height(row) * outlines.width(row);
    int64_t last = -1;
    for (const Span& span : spans) {
        insist(last < span.start && span.start < span.stop && span.stop <= pixels);
        last = span.stop;
    }
    insist(outlines.area(row, again) == area(spans));
    outlines.box(row, again);
    std::string text;
    append_run_text(spans, pixels, text);
    const uint8_t kind = kRunText;
    const int64_t bounds[] = {0, static_cast<int64_t>(text.size())};
    Outlines{&kind, bounds, outlines.sizes + 2 * row, 1, nullptr, 0, text}.decode(0, again);
    insist(shared_area(spans, again) == area(spans) && spans.size() == again.size());
    if (outlines.width(row) < 256)
        insist(area(inner_band(spans, outlines.height(row), 2)) <= area(spans));
}

inline void exercise(const Outlines& outlines) {
    for (size_t row = 0; row < outlines.count; ++row) {
        try {
            exercise(outlines, row);
        } catch (const Fault&) {
        }
    }
}

}  // namespace ioukit
