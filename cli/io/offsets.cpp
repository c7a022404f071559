#include "io/offsets.hpp"

#include "io/failure.hpp"
#include "io/npy.hpp"

namespace warpfold::cli {

host_array read_offsets(const std::string& path, const input_view& input) {
  if (input.rank() == 0) fail("offsets cut axis 0, but the input has no axes");
  host_array offsets = read_npy(path);
  try {
    check_offsets(offsets.values, input.shape()[0]);
  } catch (const error& fault) {
    fail("{}: {}", path, fault.what());
  }
  return offsets;
}

}  // namespace warpfold::cli
