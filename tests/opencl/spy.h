// A libOpenCL.so.1 that stands before the real one, to count calls and make them fail.
#pragma once

#include <functional>
#include <map>
#include <string>

namespace skiff::lite {

struct Spy {
  // Functions go by their names without the "cl".
  std::map<std::string, int, std::less<>> calls;
  // Gives the error for a call to end in instead of being made, or 0.
  std::function<int(std::string_view)> fault;
  int blocking_copies = 0;
  std::string driver_version;  // Replaces the device's, unless empty.
  size_t most_texels = 0;      // The same, unless 0.
  int split_programs = 0;      // Sources that share a sum among work items.
};

// Use it only between calls into Skiff.
[[gnu::visibility("default")]] Spy& TheSpy();
// Copies that may still touch host memory, and objects that have not been released.
[[gnu::visibility("default")]] int PendingCopies();
[[gnu::visibility("default")]] int LiveObjects();
// Whether this thread is inside a call.
[[gnu::visibility("default")]] bool InsideDriver();

}  // namespace skiff::lite
