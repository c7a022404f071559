// `warpfold info`: the version, each device, and why there is no GPU if there is none.
#pragma once

namespace warpfold::cli {

void run_info(bool json);

}  // namespace warpfold::cli
