// The part of XLA's foreign function interface that our handler uses. It is a stable C ABI, so declaring it
// here lets a build without JAX work with it. tests/frameworks/test_xla_abi.py holds these layouts against
// jaxlib's header.
#pragma once

#include <cstddef>
#include <cstdint>

namespace warpfold::python::xla {

struct error;
struct context;

struct extension {
  static constexpr int metadata_type = 1;

  std::size_t struct_size;
  int type;
  extension* next;
};

// The start of a struct that later versions may lengthen.
struct header {
  std::size_t struct_size;
  extension* extensions = nullptr;
};

struct version {
  header start;
  int major_number;
  int minor_number;
};

// XLA asks for this when a handler is registered.
struct metadata {
  std::size_t struct_size;
  version api_version;
  std::uint32_t traits;
};

struct metadata_request {
  extension start;
  metadata* answer;
};

enum class element_type : int {  // NOLINT(performance-enum-size)
  pred = 1,
  s8 = 2,
  s16 = 3,
  s32 = 4,
  s64 = 5,
  u8 = 6,
  u16 = 7,
  u32 = 8,
  u64 = 9,
  f16 = 10,
  f32 = 11,
  f64 = 12,
  c64 = 15,
  bf16 = 16,
  c128 = 18,
};

enum class error_code : int {  // NOLINT(performance-enum-size)
  invalid_argument = 3,
  resource_exhausted = 8,
  internal = 13,
};

// An array in row-major order.
struct buffer {
  header start;
  element_type type;
  void* data;
  std::int64_t rank;
  const std::int64_t* extents;
};

struct buffer_list {
  header start;
  std::int64_t size;
  const int* kinds;
  const buffer* const* buffers;
};

struct text {
  const char* data;
  std::size_t size;
};

struct number {
  element_type type;
  const void* value;
};

struct attribute_list {
  header start;
  std::int64_t size;
  const int* kinds;
  const text* const* names;
  const void* const* values;  // Each of ours is a `text` or a `number`.
};

struct create_error_arguments {
  header start;
  const char* message;
  error_code code;
};

struct get_stream_arguments {
  header start;
  context* call;
  void* stream;
};

struct allocate_arguments {
  header start;
  context* call;
  std::size_t size;
  std::size_t alignment;
  void* data;
};

struct free_arguments {
  header start;
  context* call;
  std::size_t size;
  void* data;
};

struct get_device_arguments {
  header start;
  context* call;
  std::int32_t device;
};

// The runtime's table of functions.
struct api {
  header start;
  version api_version;
  const void* internal;
  error* (*create_error)(create_error_arguments*);
  void* unused_1[3];
  error* (*get_stream)(get_stream_arguments*);
  void* unused_2[4];
  error* (*allocate)(allocate_arguments*);
  error* (*free)(free_arguments*);
  void* unused_3[6];
  error* (*get_device)(get_device_arguments*);
};

struct call_frame {
  header start;
  const api* runtime;
  context* call;
  int stage;
  buffer_list operands;
  buffer_list results;
  attribute_list attributes;
};

}  // namespace warpfold::python::xla
