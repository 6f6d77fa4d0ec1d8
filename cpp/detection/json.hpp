// A cursor over JSON text. It accepts what Python's reader does, NaN and Infinity included, and
// rounds numbers as that does. Anything else is a Fault at the byte where it lies.
#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include "fault.hpp"

namespace ioukit {

struct JsonString {
    std::string_view raw;  // between the quotes
    bool escaped = false;
    bool only_backslashes = true;  // no other character is escaped

    // Enough to compare with ASCII: any other escaped character becomes the byte 0xff.
    std::string unescaped() const;
};

class Json {
public:
    static constexpr int kDeepest = 1000;

    Json(std::string_view text, size_t offset)
        : begin_(text.data()), at_(begin_ + offset), end_(begin_ + text.size()) {}

    size_t offset() const { return static_cast<size_t>(at_ - begin_); }
    size_t offset_of(std::string_view part) const { return part.data() - begin_; }
    [[noreturn]] void fail(const char* why) const { throw Fault(why, at_ - begin_); }

    // The next byte that is not blank, or 0 at the end.
    char peek() {
        while (at_ < end_ && (*at_ == ' ' || *at_ == '\n' || *at_ == '\r' || *at_ == '\t')) ++at_;
        return at_ < end_ ? *at_ : 0;
    }

    bool take(char wanted) { return peek() == wanted && (++at_, true); }
    bool take_null() { return peek() == 'n' && take_word("null"); }
    bool at_number() {
        const char next = peek();
        return is_digit(next) || next == '-' || next == 'N' || next == 'I';
    }

    double number();
    JsonString string();
    std::string_view value(int depth = 0);  // Checks any value, and gives its text.

    // Whether another item follows the one just read.
    bool more(char closer) {
        if (take(',')) return true;
        if (!take(closer)) fail("a comma or a closing bracket is missing");
        return false;
    }

    template <class Read>
    void items(Read read) {
        if (!take('[')) fail("a list should start here");
        if (take(']')) return;
        do {
            read();
        } while (more(']'));
    }

    template <class Read>
    void members(Read read) {
        if (!take('{')) fail("an object should start here");
        if (take('}')) return;
        do {
            const JsonString key = string();
            if (!take(':')) fail("a colon is missing");
            if (key.escaped) {
                read(std::string_view(key.unescaped()));
            } else {
                read(key.raw);
            }
        } while (more('}'));
    }

private:
    static bool is_digit(char c) { return c >= '0' && c <= '9'; }
    bool at_digit() const { return at_ < end_ && is_digit(*at_); }
    bool take_word(std::string_view word);
    void skip_number();
    void skip_escape(JsonString& found);
    int64_t exponent();

    const char *begin_, *at_, *end_;
};

}  // namespace ioukit
