// How much a block of work may keep in each cache.
#pragma once

#include "lite/core/cores.h"

namespace skiff::lite::cpu {

struct Caches {
  // Three quarters of 32 KB and of 256 KB: a core's usual share, for where the sizes are hidden.
  int64_t first_bytes = 24 * 1024;
  int64_t second_floats = 48 * 1024;
};

// Those of the big cores, which come first or last among the allowed ones.
Caches ReadCaches(const Machine& machine = {});

}  // namespace skiff::lite::cpu
