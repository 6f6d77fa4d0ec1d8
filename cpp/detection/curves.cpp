#include "curves.hpp"

#include <algorithm>
#include <limits>

namespace ioukit {
namespace {

// A detection whose verdict depends on the threshold.
struct Contender {
    int32_t row, column;
    int64_t false_before;  // among those that are always false
};

void list_contenders(const Ranked& ranked, size_t k, std::vector<Contender>& contenders) {
    contenders.clear();
    int64_t always_false = 0;
    const auto add = [&](int64_t first, int64_t stop) {
        for (auto row = static_cast<int32_t>(first); row < stop; ++row) {
            const int32_t state = ranked.states[row];
            if (state >= 0) contenders.push_back({row, state, always_false});
            always_false += state == kAlwaysFalse;
        }
    };
    const int64_t begin = ranked.class_starts[k], end = ranked.class_starts[k + 1];
    if (!ranked.draws) return add(begin, end);
    // The tied detections of a case stay together, as they would in a copy of that case.
    for (int64_t first = begin, stop = begin; first < end; first = stop) {
        const int32_t owner = ranked.cases[first];
        for (++stop; stop < end && ranked.cases[stop] == owner; ++stop) {
            if (ranked.scores[stop] != ranked.scores[first]) break;
        }
        if (stop == first + 1 && ranked.states[first] < 0) {
            always_false += ranked.draws[owner] * int64_t{ranked.states[first] == kAlwaysFalse};
        } else {
            for (int32_t copy = 0; copy < ranked.draws[owner]; ++copy) add(first, stop);
        }
    }
}

// Between hits precision only falls, so the hits alone make the envelope.
struct Hits {
    std::vector<double> precision;
    Rows rows;
    size_t count = 0;

    void find(const std::vector<Contender>& contenders, const uint8_t* verdicts) {
        precision.resize(contenders.size() + 1);
        rows.resize(contenders.size() + 1);
        size_t hits = 0;
        int64_t misses = 0;
        for (const Contender& contender : contenders) {
            const uint8_t verdict = verdicts[contender.column];
            precision[hits] = double(misses + contender.false_before);
            rows[hits] = contender.row;
            hits += verdict == kTrue;
            misses += verdict == kFalse;
        }
        double best = 0;
        for (count = hits; hits > 0; --hits) {
            const double all = precision[hits - 1] + hits + std::numeric_limits<double>::epsilon();
            precision[hits - 1] = best = std::max(best, double(hits) / all);
        }
    }
};

}  // namespace

Curves trace_curves(const Ranked& ranked, const std::vector<double>& points) {
    const size_t cells = ranked.thresholds * ranked.classes;
    const double undefined = std::numeric_limits<double>::quiet_NaN();
    Curves curves{std::vector<double>(cells * points.size(), undefined),
                  Rows(cells * points.size(), -1), std::vector<double>(cells, undefined),
                  std::vector<double>(cells, undefined)};
    std::vector<Contender> contenders;
    Hits hits;
    std::vector<size_t> reaching(points.size());  // which hit, from 0, reaches each point
    for (size_t k = 0; k < ranked.classes; ++k) {
        const double references = ranked.references[k];
        if (!(references > 0)) continue;
        list_contenders(ranked, k, contenders);
        for (size_t p = 0, hit = 0; p < points.size(); reaching[p++] = hit) {
            while (hit < contenders.size() && double(hit + 1) / references < points[p]) ++hit;
        }
        for (size_t t = 0; t < ranked.thresholds; ++t) {
            hits.find(contenders, ranked.verdicts + t * ranked.columns);
            const size_t cell = t * ranked.classes + k;
            double total = 0;
            for (size_t hit = 0; hit < hits.count; ++hit) total += hits.precision[hit];
            curves.area[cell] = total / references;
            curves.recall[cell] = double(hits.count) / references;
            for (size_t p = 0, at = cell * points.size(); p < points.size(); ++p, ++at) {
                const bool reached = reaching[p] < hits.count;
                curves.precision[at] = reached ? hits.precision[reaching[p]] : 0;
                if (reached) curves.rows[at] = hits.rows[reaching[p]];
            }
        }
    }
    return curves;
}

}  // namespace ioukit
