#include "common.hpp"

namespace ioukit {

void bind_ops(nb::module_) {}

}  // namespace ioukit
