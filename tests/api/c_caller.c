#include "api/c_caller.h"

wf_status sum_in_c(wf_device device, const wf_reduce_options* options, int32_t rank, const int64_t* shape,
                   float result[6]) {
  const wf_device cpu = {WF_CPU, 0};
  const float values[6] = {1, 2, 3, 4, 5, 6};
  const int64_t input_shape[] = {2, 3};
  wf_array input = {.device = device, .dtype = WF_FLOAT32, .rank = 2, .shape = input_shape};
  wf_array output = {.device = device, .rank = rank, .shape = shape};

  wf_status status = wf_reduce_dtype(WF_SUM, input.dtype, &output.dtype);
  if (status == WF_OK) status = wf_allocate(device, sizeof values, NULL, &input.data);
  if (status == WF_OK) status = wf_allocate(device, sizeof values, NULL, &output.data);
  if (status == WF_OK) status = wf_copy(device, input.data, cpu, values, sizeof values, NULL);
  if (status == WF_OK) status = wf_copy(device, output.data, cpu, result, sizeof values, NULL);
  if (status == WF_OK) status = wf_reduce(WF_SUM, &input, 1, &output, 1, options);
  if (status == WF_OK) status = wf_copy(cpu, result, device, output.data, sizeof values, NULL);
  wf_free(device, input.data, NULL);
  wf_free(device, output.data, NULL);
  return status;
}
