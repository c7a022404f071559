#pragma once

namespace warpfold {

// How a scan with the caller's own operator runs, on the device or on the host.
struct scan_mode {
  bool exclusive = false;  // Output i leaves value i out, and the first is the identity.
  bool reverse = false;    // From the far end, which then has index 0.
};

}  // namespace warpfold
