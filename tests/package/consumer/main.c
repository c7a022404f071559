#include <stdio.h>
#include <warpfold/warpfold.h>

int main(void) {
  float values[] = {1, 2, 3, 4, 5};
  float total = 0;
  const int64_t length = 5;
  const wf_array input = {.data = values, .dtype = WF_FLOAT32, .rank = 1, .shape = &length};
  const wf_array output = {.data = &total, .dtype = WF_FLOAT32};
  if (wf_reduce(WF_SUM, &input, 1, &output, 1, NULL) != WF_OK) puts(wf_last_error());
  return total == 15 ? 0 : 1;
}
