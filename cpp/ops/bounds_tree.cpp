#include "bounds_tree.hpp"

#include "../bits.hpp"

namespace ioukit::ops {
namespace {

constexpr int kFields = 2 * kMostAxes;
constexpr float kLargest = std::numeric_limits<float>::max() / 2;  // so that differences are finite

float narrowed(double value) {
    // Written so that NaN, which no sort could take, becomes a number too.
    return value > -kLargest ? static_cast<float>(std::min<double>(value, kLargest)) : -kLargest;
}

// Like std::nth_element, but several times as fast: it has no branch on the keys, and leaves the
// items whose keys are nearest to the middle's on whichever side they are.
template <class Item, class Key>
void split(Item* begin, Item* middle, Item* end, Key key) {
    constexpr int kMostRounds = 12;  // Equal keys, or bad luck, could otherwise go on for ever.
    const auto close_enough = (end - begin) / 8;
    for (int round = 0; round < kMostRounds; ++round) {
        if (end - begin <= close_enough || middle == begin) return;
        const float a = key(*begin), b = key(*middle), c = key(end[-1]);
        const float pivot = std::max(std::min(a, b), std::min(std::max(a, b), c));
        Item* border = begin;
        for (Item* item = begin; item != end; ++item) {
            const bool below = key(*item) < pivot;
            std::swap(*item, *border);
            border += below;
        }
        if (border == begin) break;
        (border <= middle ? begin : end) = border;
    }
    std::nth_element(begin, middle, end,
                     [&](const Item& a, const Item& b) { return key(a) < key(b); });
}

}  // namespace

BoundsTree::Corners BoundsTree::rounded(const Bounds& bounds) {
    Corners corners;
    for (int axis = 0; axis < kMostAxes; ++axis) {
        corners[axis] = narrowed(bounds.start[axis]);
        corners[kMostAxes + axis] = -narrowed(bounds.stop[axis]);
    }
    return corners;
}

// Compilers vectorise this loop.
uint32_t BoundsTree::Node::meeting(const Corners& region) const {
    static constexpr uint32_t kBits[kFanOut] = {1,   2,   4,    8,    16,   32,   64,    128,
                                                256, 512, 1024, 2048, 4096, 8192, 16384, 32768};
    uint32_t met = 0;
    for (uint32_t child = 0; child < kFanOut; ++child) {
        uint32_t bit = kBits[child];
        for (int field = 0; field < kFields; ++field)
            bit &= 0u - (corners[field][child] <= -region[(field + kMostAxes) % kFields]);
        met |= bit;
    }
    return met;
}

// Splits along the corner coordinate that varies most, which parts shapes by size as well as by
// place. A split after a power of two puts every node's entries side by side.
void BoundsTree::arrange(Entry* begin, Entry* end) {
    constexpr size_t kSamples = 16;
    const size_t count = end - begin;
    if (count <= kFanOut) return;
    Corners low = begin->corners, high = low;
    for (size_t at = 0; at < count; at += count / kSamples) {
        for (int field = 0; field < kFields; ++field) {
            low[field] = std::min(low[field], begin[at].corners[field]);
            high[field] = std::max(high[field], begin[at].corners[field]);
        }
    }
    int widest = 0;
    for (int field = 1; field < kFields; ++field) {
        if (high[field] - low[field] > high[widest] - low[widest]) widest = field;
    }
    Entry* middle = begin + (uint64_t{1} << (63 - leading_zeros(count - 1)));
    split(begin, middle, end, [widest](const Entry& entry) { return entry.corners[widest]; });
    arrange(begin, middle);
    arrange(middle, end);
}

// Adds a node, and returns its bounds.
BoundsTree::Corners BoundsTree::pack(const Entry* children, size_t count) {
    Node& node = nodes_.emplace_back();
    held_.push_back(static_cast<uint16_t>((1u << count) - 1));
    Corners all = children->corners;
    for (size_t child = 0; child < count; ++child) {
        for (int field = 0; field < kFields; ++field) {
            node.corners[field][child] = children[child].corners[field];
            all[field] = std::min(all[field], children[child].corners[field]);
        }
    }
    return all;
}

void BoundsTree::build(const int32_t* members, size_t count) {
    entries_.resize(count);
    for (size_t i = 0; i < count; ++i)
        entries_[i] = {rounded(shapes_.bounds(members[i])), members[i]};
    arrange(entries_.data(), entries_.data() + count);
    members_.resize(count);
    for (uint32_t slot = 0; slot < count; ++slot) {
        members_[slot] = entries_[slot].shape;
        slots_[members_[slot]] = slot;
    }
    nodes_.clear();
    held_.clear();
    nodes_.reserve(count / (kFanOut - 1) + 8);
    levels_.clear();
    do {  // Each level's nodes become the entries of the next.
        levels_.push_back(nodes_.size());
        size_t parents = 0;
        for (size_t first = 0; first < count; first += kFanOut) {
            const Corners all = pack(&entries_[first], std::min<size_t>(kFanOut, count - first));
            entries_[parents++].corners = all;
        }
        count = parents;
    } while (count > 1);
}

void BoundsTree::remove(int32_t shape) {
    size_t child = slots_[shape];
    for (const size_t first : levels_) {
        uint16_t& held = held_[first + child / kFanOut];
        held &= ~(1u << (child % kFanOut));
        if (held) return;
        child /= kFanOut;
    }
}

void BoundsTree::find(const Bounds& region, std::vector<int32_t>& found) const {
    found.clear();
    find_below(levels_.size() - 1, 0, rounded(region), found);
}

void BoundsTree::find_below(size_t level, size_t index, const Corners& region,
                            std::vector<int32_t>& found) const {
    const size_t node = levels_[level] + index;
    for (uint32_t met = nodes_[node].meeting(region) & held_[node]; met; met &= met - 1) {
        const size_t child = index * kFanOut + trailing_zeros(met);
        if (level == 0) {
            found.push_back(members_[child]);
        } else {
            find_below(level - 1, child, region, found);
        }
    }
}

}  // namespace ioukit::ops
