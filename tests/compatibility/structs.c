// A caller that was compiled with the release's header, whose structs may be shorter than today's. Each
// struct ends just before a page that cannot be touched, so the library crashes if it assumes a longer one.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <warpfold/warpfold.h>

#define CHECK(condition) check(condition, #condition)

static void check(int holds, const char* text) {
  if (holds) return;
  fprintf(stderr, "failed: %s\nlast error: %s\n", text, wf_last_error());
  exit(1);
}

// A zeroed struct with its first field, the size, set.
static void* before_guard_page(size_t size) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char* memory = aligned_alloc(page, 2 * page);
  CHECK(memory != NULL && mprotect(memory + page, page, PROT_NONE) == 0);
  void* start = memset(memory + page - size, 0, size);
  return memcpy(start, &size, sizeof(size));
}

static const wf_device cpu = {WF_CPU, 0};
static const int64_t length = 4;
static float values[] = {1, 2, 4, 7};
static unsigned char kept[] = {1, 1, 0, 1};

static wf_array vector(void* data, wf_dtype dtype) { return (wf_array){data, cpu, dtype, 1, &length, NULL}; }
static wf_array scalar(void* data, wf_dtype dtype) { return (wf_array){data, cpu, dtype, 0, NULL, NULL}; }

static void reduce(void) {
  double result = 0;
  const wf_array input = vector(values, WF_FLOAT32);
  const wf_array where = vector(kept, WF_BOOL);
  const wf_array output = scalar(&result, WF_FLOAT64);
  wf_reduce_options* options = before_guard_page(sizeof(wf_reduce_options));
  options->where = &where;
  options->correction = 1;
  options->flags = WF_EXACT;
  CHECK(wf_reduce(WF_VAR, &input, 1, &output, 1, options) == WF_OK && result == 31.0 / 3);

  int64_t words[64] = {0};
  const wf_exact_sum sum = {words, cpu, WF_EXACT_MOMENTS, WF_FLOAT32};
  options = before_guard_page(sizeof(wf_reduce_options));
  CHECK(wf_exact_add(&sum, &input, 1, options) == WF_OK);
  options->correction = 1;
  CHECK(wf_exact_round(&sum, WF_VAR, &output, options) == WF_OK && result == 7);
}

static void scan(void) {
  float results[4] = {0};
  const wf_array input = vector(values, WF_FLOAT32);
  const wf_array output = vector(results, WF_FLOAT32);
  wf_scan_options* options = before_guard_page(sizeof(wf_scan_options));
  options->flags = WF_REVERSE;
  CHECK(wf_scan(WF_CUMULATIVE_SUM, &input, &output, options) == WF_OK && results[0] == 14 && results[3] == 7);
}

static void compact(void) {
  float selected[4] = {0};
  int32_t starts[4] = {0};
  int64_t found = 0;
  const wf_array input = vector(values, WF_FLOAT32);
  const wf_array mask = vector(kept, WF_BOOL);
  const wf_array output = vector(selected, WF_FLOAT32);
  const wf_array offsets = vector(starts, WF_INT32);
  const wf_array count = scalar(&found, WF_INT64);
  const wf_select_options* options = before_guard_page(sizeof(wf_select_options));
  CHECK(wf_select(&input, &mask, &output, &count, options) == WF_OK && found == 3 && selected[2] == 7);
  CHECK(wf_run_offsets(&mask, &offsets, &count, options) == WF_OK && found == 3 && starts[1] == 2);
}

int main(void) {
  reduce();
  scan();
  compact();
  wf_device_info* info = before_guard_page(sizeof(wf_device_info));
  CHECK(wf_describe_device(cpu, info) == WF_OK && info->memory_bytes > 0 && info->compute_units > 0);
  return 0;
}
