#include "suppression.hpp"

#include <cmath>
#include <optional>
#include <queue>

#include "bounds_tree.hpp"

namespace ioukit::ops {
namespace {

struct Candidate {
    double score;
    uint32_t index;  // among all shapes
    uint32_t item;   // within its group
};

// A type of its own, so that sorts inline it.
struct Better {
    bool operator()(const Candidate& a, const Candidate& b) const {
        return a.score != b.score ? a.score > b.score : a.index < b.index;
    }
};

struct Worse {
    bool operator()(const Candidate& a, const Candidate& b) const { return Better()(b, a); }
};

// Takes one group at a time, and reuses its memory for the next.
class Suppressor {
public:
    Suppressor(const Shapes& shapes, const Rule& rule) : shapes_(shapes), rule_(rule) {}

    void run(Candidate* begin, Candidate* end, std::vector<Candidate>& kept) {
        std::sort(begin, end, Better());
        members_.clear();
        scores_.clear();
        for (Candidate* candidate = begin; candidate != end; ++candidate) {
            candidate->item = static_cast<uint32_t>(members_.size());
            members_.push_back(candidate->index);
            scores_.push_back(candidate->score);
        }
        tree_.build(shapes_, members_);
        while (const std::optional<Candidate> best = take_best(begin, end)) {
            kept.push_back(*best);
            tree_.remove(best->item);
            tree_.search(shapes_.reach(best->index, rule_.iou), [&](uint32_t item) {
                const double iou = shapes_.overlap(best->index, shapes_, members_[item]);
                if (iou > rule_.iou) penalise(item, iou);
            });
        }
    }

private:
    // Scores only fall. So a candidate keeps its place until its turn comes, and only then, if its
    // score has fallen, joins a second queue. Hard suppression never needs that one.
    std::optional<Candidate> take_best(Candidate*& next, Candidate* end) {
        while (next != end || !lowered_.empty()) {
            const bool from_lowered =
                next == end || (!lowered_.empty() && Better()(lowered_.top(), *next));
            const Candidate best = from_lowered ? lowered_.top() : *next++;
            if (from_lowered) lowered_.pop();
            if (!tree_.holds(best.item)) continue;
            if (best.score == scores_[best.item]) return best;
            lowered_.push({scores_[best.item], best.index, best.item});
        }
        return std::nullopt;
    }

    void penalise(uint32_t item, double iou) {
        if (rule_.method == Method::kHard) return tree_.remove(item);
        scores_[item] *=
            rule_.method == Method::kLinear ? 1 - iou : std::exp(-iou * iou / rule_.sigma);
        if (!(scores_[item] >= rule_.least_score)) tree_.remove(item);
    }

    const Shapes& shapes_;
    const Rule rule_;
    BoundsTree tree_;
    std::vector<uint32_t> members_;
    std::vector<double> scores_;
    std::priority_queue<Candidate, std::vector<Candidate>, Worse> lowered_;
};

}  // namespace

Kept suppress(const Shapes& shapes, const double* scores, const int64_t* groups, const Rule& rule) {
    std::vector<Candidate> candidates, kept;
    candidates.reserve(shapes.size());
    for (uint32_t index = 0; index < shapes.size(); ++index) {
        if (const double score = scores[index]; score >= rule.least_score)
            candidates.push_back({score, index, 0});
    }
    const auto by_group = [groups](const Candidate& a, const Candidate& b) {
        return groups && groups[a.index] < groups[b.index];
    };
    if (groups) std::stable_sort(candidates.begin(), candidates.end(), by_group);

    Suppressor suppressor(shapes, rule);
    Candidate* const last = candidates.data() + candidates.size();
    for (Candidate* begin = candidates.data(); begin != last;) {
        Candidate* end = std::upper_bound(begin + 1, last, *begin, by_group);
        suppressor.run(begin, end, kept);
        begin = end;
    }
    if (groups) std::sort(kept.begin(), kept.end(), Better());

    Kept found;
    for (const Candidate& candidate : kept) {
        found.indices.push_back(candidate.index);
        found.scores.push_back(candidate.score);
    }
    return found;
}

}  // namespace ioukit::ops
