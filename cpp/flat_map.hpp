// A hash map that only grows. Entries lie in one array, in the order of their first use.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include "bits.hpp"

namespace ioukit {

struct IdPair {
    int64_t first, second;
    bool operator==(const IdPair& other) const {
        return first == other.first && second == other.second;
    }
    bool operator<(const IdPair& other) const {
        return first != other.first ? first < other.first : second < other.second;
    }
};

// The high bits of these products are well mixed, and the map uses only those.
inline uint64_t scramble(int64_t key) { return static_cast<uint64_t>(key) * 0x9E3779B97F4A7C15u; }
inline uint64_t scramble(const IdPair& key) {
    return scramble(key.first) + static_cast<uint64_t>(key.second) * 0xC2B2AE3D27D4EB4Fu;
}

template <class Key, class Value>
class FlatMap {
public:
    struct Entry {
        Key key;
        Value value;
    };

    Value& operator[](const Key& key) {
        const size_t slot = find(key);
        return slots_[slot] ? entries_[slots_[slot] - 1].value : insert(slot, key);
    }

    void prefetch(const Key& key) const { ioukit::prefetch(&slots_[scramble(key) >> shift_]); }

    const std::vector<Entry>& entries() const { return entries_; }

    // Gives up the entries, sorted by key.
    std::vector<Entry> sorted() && {
        std::sort(entries_.begin(), entries_.end(),
                  [](const Entry& a, const Entry& b) { return a.key < b.key; });
        return std::move(entries_);
    }

private:
    size_t find(const Key& key) const {
        size_t slot = scramble(key) >> shift_;
        while (slots_[slot] && !(entries_[slots_[slot] - 1].key == key)) {
            slot = (slot + 1) & (slots_.size() - 1);
        }
        return slot;
    }

    Value& insert(size_t slot, const Key& key) {
        if (entries_.size() == UINT32_MAX) throw std::length_error("too many distinct labels");
        entries_.push_back({key, Value{}});
        slots_[slot] = static_cast<uint32_t>(entries_.size());
        // A sparse table keeps probes, and so mispredicted branches, rare.
        if (entries_.size() * 4 > slots_.size()) grow();
        return entries_.back().value;
    }

    void grow() {
        constexpr size_t kAhead = 16;
        slots_.assign(slots_.size() * 2, 0);
        --shift_;
        for (size_t index = 0; index < entries_.size(); ++index) {
            if (index + kAhead < entries_.size()) prefetch(entries_[index + kAhead].key);
            size_t slot = scramble(entries_[index].key) >> shift_;
            while (slots_[slot]) slot = (slot + 1) & (slots_.size() - 1);
            slots_[slot] = static_cast<uint32_t>(index + 1);
        }
    }

    std::vector<uint32_t> slots_ = std::vector<uint32_t>(1024);  // entry index + 1; 0 is free
    int shift_ = 54;
    std::vector<Entry> entries_;
};

}  // namespace ioukit
