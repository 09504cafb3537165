#include "lite/fpga/driver.h"

namespace skiff::lite::fpga {

Status Driver::Stop() {
  if ((Read(Register::kStatus) & kBusy) != 0) {
    Write(Register::kControl, kAbort);
    SKIFF_REQUIRE(SKIFF_TRY(WaitUntilDone(kLeastCycles)),
                  "the FPGA is hung, waiting for its memory bus; run again, and if it stays "
                  "so, reload the bitstream");
  }
  Write(Register::kControl, kAcknowledge);
  return {};
}

}  // namespace skiff::lite::fpga
