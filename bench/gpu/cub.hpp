// CUB, behind plain functions so that its headers are compiled once.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <warpfold/warpfold.hpp>

namespace bench::cub_peer {

// Allocated beforehand, and large enough for every call.
struct workspace {
  void* data;
  std::size_t bytes;
  cudaStream_t stream;
};

struct indexed_value {
  int index;
  float value;
};

std::string version();
void sum(workspace space, const float* input, std::int64_t count, float* output);
// Of float32 or float64. `reproducible` asks for the same bits on every GPU.
void sum(workspace space, bool reproducible, warpfold::dtype type, const void* input, int count,
         void* output);
// sum or max into floats, or argmax into indexed_values, by the fixed-size form.
void reduce_rows(workspace space, warpfold::reduction op, const float* input, std::int64_t rows, int length,
                 void* output);
void sum_segments(workspace space, const float* input, const std::int32_t* offsets, std::int64_t segments,
                  float* output);

// Of float32, float64 or int32. `repeatable` asks for the same bits on every run, where this CUB can give
// them.
void cumulative_sum(workspace space, bool repeatable, warpfold::dtype type, const void* input, int count,
                    void* output);
void select(workspace space, const float* input, const bool* mask, int count, float* output,
            std::int64_t* selected);

// Of uint8, int32 or int64 with a bin for each value from 0, or of float32 with equal bins from 0 to 1.
void histogram_even(workspace space, warpfold::dtype type, const void* input, int count, int bins,
                    int* counts);
void histogram_range(workspace space, const float* input, int count, const float* edges, int bins,
                     int* counts);

}  // namespace bench::cub_peer
