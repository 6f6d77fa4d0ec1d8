#include "suppression.hpp"

#include <cmath>
#include <optional>
#include <queue>

#include "../detection/order.hpp"
#include "bounds_tree.hpp"

namespace ioukit::ops {
namespace {

struct Candidate {
    double score;
    int32_t index;
};

// A type of its own, so that sorts inline it.
struct Worse {
    bool operator()(const Candidate& a, const Candidate& b) const {
        return a.score != b.score ? a.score < b.score : a.index > b.index;
    }
};

// Takes one group at a time, and reuses its memory for the next.
class Suppressor {
public:
    Suppressor(const Shapes& shapes, const double* scores, const Rule& rule)
        : shapes_(shapes),
          rule_(rule),
          given_(scores),
          scores_(scores, scores + shapes.size()),
          tree_(shapes) {}

    // The group comes twice: in the order of memory, which is the faster to read, and best first.
    void run(const int32_t* members, const int32_t* ranked, size_t count,
             std::vector<Candidate>& kept) {
        tree_.build(members, count);
        const int32_t* const end = ranked + count;
        while (const std::optional<Candidate> front = take_front(ranked, end)) {
            const auto [score, index] = *front;
            if (!tree_.holds(index)) continue;
            // Scores only fall. So a shape keeps its place until its turn comes, and only then, if
            // its score has fallen, joins a second queue. Hard suppression never needs that one.
            if (scores_[index] < score) {
                lowered_.push({scores_[index], index});
            } else {
                kept.push_back(*front);
                penalise_neighbours(index);
            }
        }
    }

private:
    // The better of the two queues' heads.
    std::optional<Candidate> take_front(const int32_t*& next, const int32_t* end) {
        while (next != end && !tree_.holds(*next)) ++next;
        if (next != end) {
            const Candidate waiting{given_[*next], *next};
            if (lowered_.empty() || Worse()(lowered_.top(), waiting)) {
                ++next;
                return waiting;
            }
        }
        if (lowered_.empty()) return std::nullopt;
        const Candidate front = lowered_.top();
        lowered_.pop();
        return front;
    }

    void penalise_neighbours(int32_t kept) {
        tree_.remove(kept);
        // Gathering them first lets the processor fetch all their shapes at once.
        tree_.find(shapes_.reach(kept, rule_.iou), near_);
        for (const int32_t index : near_) {
            const double iou = shapes_.overlap(kept, shapes_, index);
            if (iou > rule_.iou && !survives(scores_[index], iou)) tree_.remove(index);
        }
    }

    bool survives(double& score, double iou) const {
        if (rule_.method == Method::kHard) return false;
        score *= rule_.method == Method::kLinear ? 1 - iou : std::exp(-iou * iou / rule_.sigma);
        return score >= rule_.least_score;
    }

    const Shapes& shapes_;
    const Rule rule_;
    const double* const given_;
    std::vector<double> scores_;  // as they now stand
    BoundsTree tree_;
    std::vector<int32_t> near_;
    std::priority_queue<Candidate, std::vector<Candidate>, Worse> lowered_;
};

Rows scoring_at_least(double least_score, const double* scores, size_t count) {
    Rows rows;
    rows.reserve(count);
    for (size_t row = 0; row < count; ++row) {
        if (scores[row] >= least_score) rows.push_back(static_cast<int32_t>(row));
    }
    return rows;
}

}  // namespace

Kept suppress(const Shapes& shapes, const double* scores, const int32_t* groups, const Rule& rule) {
    Rows rows = scoring_at_least(rule.least_score, scores, shapes.size());
    Rows ranked = by_falling_score(rows.data(), rows.size(), scores);
    if (groups) {
        for (Rows* list : {&rows, &ranked})
            *list = grouped(list->data(), list->size(), groups, shapes.size());
    }
    std::vector<Candidate> kept;
    Suppressor suppressor(shapes, scores, rule);
    for (size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
        while (end < rows.size() && (!groups || groups[rows[end]] == groups[rows[begin]])) ++end;
        suppressor.run(&rows[begin], &ranked[begin], end - begin, kept);
    }
    if (groups) std::sort(kept.rbegin(), kept.rend(), Worse());

    Kept found;
    for (const Candidate& candidate : kept) {
        found.indices.push_back(candidate.index);
        found.scores.push_back(candidate.score);
    }
    return found;
}

}  // namespace ioukit::ops
