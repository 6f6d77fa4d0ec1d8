// Broken input, and where it is: a byte of a text, or a row of a table.
#pragma once

#include <cstdint>
#include <stdexcept>

namespace ioukit {

struct Fault : std::runtime_error {
    Fault(const char* what, int64_t where) : std::runtime_error(what), place(where) {}
    int64_t place;
};

}  // namespace ioukit
