// Finds the shapes near a region, among a set that only shrinks.
#pragma once

#include <cstdint>
#include <vector>

#include "../bits.hpp"
#include "shapes.hpp"

namespace ioukit::ops {

// A packed tree of bounds. Each node knows which of its children still hold something, so a search
// costs what remains near the region, and not what has been removed there.
class BoundsTree {
public:
    // Item k is the shape `members[k]`. The tree's memory is reused from one set to the next.
    void build(const Shapes& shapes, const std::vector<uint32_t>& members);

    bool holds(uint32_t item) const {
        return nodes_[slots_[item] / kFanOut].held >> (slots_[item] % kFanOut) & 1;
    }

    void remove(uint32_t item);

    // Calls visit(item) for every item that meets the region, and perhaps for a few that just miss
    // it. The visitor may remove the item that it is given.
    template <class Visit>
    void search(const Bounds& region, Visit visit) const {
        search_below(levels_.size() - 1, 0, rounded(region), visit);
    }

private:
    static constexpr uint32_t kFanOut = 16;

    // The starts, then the negated stops, so that one comparison and one minimum serve both.
    // Rounding to single precision never reverses an order, and so loses no neighbour.
    using Corners = std::array<float, 2 * kMostAxes>;

    struct Entry {
        Corners corners;
        uint32_t item;
    };

    struct Node {
        float corners[2 * kMostAxes][kFanOut];
        uint32_t held;

        uint32_t meeting(const Corners& region) const;
    };

    static Corners rounded(const Bounds& bounds);
    static void arrange(Entry* begin, Entry* end);
    Corners pack(const Entry* children, size_t count);

    template <class Visit>
    void search_below(size_t level, size_t index, const Corners& region, Visit& visit) const {
        for (uint32_t met = nodes_[levels_[level] + index].meeting(region); met; met &= met - 1) {
            const size_t child = index * kFanOut + trailing_zeros(met);
            if (level == 0) {
                visit(items_[child]);
            } else {
                search_below(level - 1, child, region, visit);
            }
        }
    }

    std::vector<Node> nodes_;              // level after level, from the leaves
    std::vector<size_t> levels_;           // each level's first node
    std::vector<uint32_t> items_, slots_;  // the item in each slot of the leaves, and the inverse
    std::vector<Entry> entries_;
};

}  // namespace ioukit::ops
