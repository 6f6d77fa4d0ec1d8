#include "greedy.hpp"

namespace ioukit {
namespace {

// Of equal overlaps the later wins.
int32_t best_free(const Contest& contest, size_t contender, double least, const uint8_t* taken) {
    int32_t best[2] = {-1, -1};  // among those that count, and among the ignored
    double bar[2] = {least, least};
    for (int64_t i = contest.starts[contender]; i < contest.starts[contender + 1]; ++i) {
        const int32_t reference = contest.references[i];
        const bool kind = contest.ignored[reference];
        if (contest.overlaps[i] < bar[kind] || taken[reference]) continue;
        bar[kind] = contest.overlaps[i];
        best[kind] = reference;
    }
    return best[0] >= 0 ? best[0] : best[1];
}

// Of equal overlaps the first wins.
int32_t best_of_all(const Contest& contest, size_t contender, double least, const uint8_t* taken) {
    int32_t best = -1;
    for (int64_t i = contest.starts[contender + 1]; i-- > contest.starts[contender];) {
        if (contest.overlaps[i] < least) continue;
        least = contest.overlaps[i];
        best = contest.references[i];
    }
    return best >= 0 && taken[best] && !contest.ignored[best] ? -1 : best;
}

}  // namespace

Rows match_greedily(const Contest& contest, const std::vector<double>& thresholds, Rule rule) {
    Rows matches;
    matches.reserve(thresholds.size() * contest.contenders);
    for (const double least : thresholds) {
        std::vector<uint8_t> taken(contest.reference_count);
        for (size_t i = 0; i < contest.contenders; ++i) {
            const int32_t best = rule == Rule::kCoco ? best_free(contest, i, least, taken.data())
                                                     : best_of_all(contest, i, least, taken.data());
            if (best >= 0 && contest.claims[i] && !contest.crowds[best]) taken[best] = true;
            matches.push_back(best);
        }
    }
    return matches;
}

}  // namespace ioukit
