// Two bytes of height and width, and then any bytes as run text, as runs and as polygons.
#include <cstring>

#include "outlines.hpp"

using namespace ioukit;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    if (size < 2) return 0;
    const int32_t sizes[] = {data[0], data[1]};
    const std::string_view text(reinterpret_cast<const char*>(data) + 2, size - 2);
    std::vector<double> raw(text.size() / sizeof(double)), small(text.begin(), text.end());
    if (!raw.empty()) std::memcpy(raw.data(), text.data(), raw.size() * sizeof(double));
    for (const uint8_t kind : {kRunText, kEscapedText, kRunList, kPolygons}) {
        for (const auto* numbers : {&raw, &small}) {
            const int64_t bounds[] = {0, int64_t(kind >= kRunText ? text.size() : numbers->size())};
            exercise({&kind, bounds, sizes, 1, numbers->data(), numbers->size(), text});
        }
    }
    return 0;
}
