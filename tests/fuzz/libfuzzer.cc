// Lets libFuzzer drive a target.
#include "fuzz/target.h"

extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  skiff::fuzz::FeedOnLittleMemory({reinterpret_cast<const char*>(data), size});
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  skiff::fuzz::Dice dice(seed);
  std::string input(data, data + size);
  if (dice.Below(8) == 0 || !skiff::fuzz::Reshape(input, dice)) {
    return LLVMFuzzerMutate(data, size, most);
  }
  return input.copy(reinterpret_cast<char*>(data), most);
}
}
