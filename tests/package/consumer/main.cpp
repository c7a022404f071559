#include <vector>
#include <warpfold/warpfold.hpp>

int main() {
  const std::vector<float> values = {1, 2, 3, 4, 5};
  return warpfold::sum(values) == 15 ? 0 : 1;
}
