// Finds the shapes near a region, among a set that only shrinks.
#pragma once

#include <cstdint>
#include <vector>

#include "shapes.hpp"

namespace ioukit::ops {

// A packed tree of bounds. Each node knows which of its children still hold something, so a search
// costs what remains near the region, and not what has been removed there.
class BoundsTree {
public:
    explicit BoundsTree(const Shapes& shapes) : shapes_(shapes), slots_(shapes.size()) {}

    // Replaces the content with these shapes, of which there is at least one.
    void build(const int32_t* members, size_t count);

    // Both take only a member of the latest set.
    bool holds(int32_t shape) const {
        return held_[slots_[shape] / kFanOut] >> (slots_[shape] % kFanOut) & 1;
    }
    void remove(int32_t shape);

    // Every shape whose bounds meet the region, and perhaps a few that just miss it.
    void find(const Bounds& region, std::vector<int32_t>& found) const;

private:
    static constexpr uint32_t kFanOut = 16;

    // The starts, then the negated stops, so that one comparison and one minimum serve both.
    // Rounding to single precision never reverses an order, and so loses no neighbour.
    using Corners = std::array<float, 2 * kMostAxes>;

    struct alignas(16) Entry {
        Corners corners;
        int32_t shape;
    };

    struct alignas(64) Node {
        float corners[2 * kMostAxes][kFanOut];

        uint32_t meeting(const Corners& region) const;
    };

    static Corners rounded(const Bounds& bounds);
    static void arrange(Entry* begin, Entry* end);
    Corners pack(const Entry* children, size_t count);
    void find_below(size_t level, size_t index, const Corners& region,
                    std::vector<int32_t>& found) const;

    const Shapes& shapes_;
    std::vector<Node> nodes_;       // level after level, from the leaves
    std::vector<uint16_t> held_;    // for each node, a bit for each child that holds something
    std::vector<size_t> levels_;    // each level's first node
    std::vector<int32_t> members_;  // the shape in each slot of the leaves
    std::vector<uint32_t> slots_;   // the inverse
    std::vector<Entry> entries_;
};

}  // namespace ioukit::ops
