/* warpfold's C interface, and its only binary boundary.
 *
 * Arrays are borrowed for the length of a call; on CUDA their memory must stay valid until the stream has run
 * the work. A call that fails returns a status, leaves its outputs untouched and keeps a message for
 * wf_last_error. Every function may be called from any thread. */
#ifndef WARPFOLD_WARPFOLD_H
#define WARPFOLD_WARPFOLD_H

/* NOLINTBEGIN(modernize-*, performance-enum-size): this header is C. */
#include <stddef.h>
#include <stdint.h>

#define WF_API __attribute__((visibility("default")))
#define WF_MAX_RANK 32

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t wf_status;
enum {
  WF_OK = 0,
  WF_INVALID_ARGUMENT = 1,
  WF_INVALID_AXIS = 2,
  WF_UNSUPPORTED_TYPE = 3,
  WF_NO_DEVICE = 4,
  WF_OUT_OF_MEMORY = 5,
  WF_DEVICE_ERROR = 6,
  WF_INTERNAL_ERROR = 7
};

typedef int32_t wf_dtype;
enum {
  WF_BOOL = 1, /* One byte; anything but 0 is true. */
  WF_INT8 = 2,
  WF_INT16 = 3,
  WF_INT32 = 4,
  WF_INT64 = 5,
  WF_UINT8 = 6,
  WF_UINT16 = 7,
  WF_UINT32 = 8,
  WF_UINT64 = 9,
  WF_FLOAT16 = 10,
  WF_BFLOAT16 = 11,
  WF_FLOAT32 = 12,
  WF_FLOAT64 = 13,
  WF_COMPLEX64 = 14, /* A real and an imaginary float, aligned as one of them is. */
  WF_COMPLEX128 = 15
};

typedef int32_t wf_reduction;
enum {
  WF_SUM = 1,
  WF_PROD = 2,
  WF_MIN = 3,
  WF_MAX = 4,
  WF_MINMAX = 5, /* Two outputs. */
  WF_ARGMIN = 6,
  WF_ARGMAX = 7,
  WF_MEAN = 8,
  WF_VAR = 9,
  WF_STD = 10,
  WF_SUM_OF_SQUARES = 11,
  WF_DOT = 12, /* Two inputs. */
  WF_NORM = 13,
  WF_LOGSUMEXP = 14,
  WF_ALL = 15,
  WF_ANY = 16,
  WF_COUNT_NONZERO = 17
};

typedef int32_t wf_device_kind;
enum { WF_CPU = 0, WF_CUDA = 1 };

typedef struct wf_device {
  wf_device_kind kind;
  int32_t index; /* 0 for the CPU. */
} wf_device;

typedef struct wf_array {
  void* data; /* The element at index (0, 0, ...), aligned to its size. Inputs are never written. */
  wf_device device;
  wf_dtype dtype;
  int32_t rank;           /* 0 to WF_MAX_RANK. */
  const int64_t* shape;   /* `rank` extents. */
  const int64_t* strides; /* In elements, of any sign. Null means packed in row-major order. */
} wf_array;

/* Device memory for a call's partial results, in place of the library's own. It may hold anything and have
 * any alignment. It must stay valid until the stream has run the call. Calls may share it if one thread
 * queues them on one stream. Null data with 0 bytes means the library's own memory. The CPU ignores it. */
typedef struct wf_workspace {
  void* data;
  size_t bytes;
} wf_workspace;

/* What a dry run finds. It holds for calls on the same GPU with the same arguments, whose arrays have the
 * same addresses modulo 128. */
typedef struct wf_plan {
  size_t workspace_bytes; /* The least that a workspace must have. Often 0, and always 0 on the CPU. */
  char text[504]; /* The kernel, its grid and the layout, for people to read. The wording may change. */
} wf_plan;

/* Labels that wf_group has sorted. */
typedef struct wf_groups {
  const wf_array* order;
  const wf_array* offsets;
} wf_groups;

/* Zeros are the defaults, and so is a null pointer in place of the struct. Later releases append fields. */
typedef struct wf_reduce_options {
  size_t size;             /* sizeof(wf_reduce_options) */
  void* stream;            /* A cudaStream_t on the arrays' device. */
  const int32_t* axes;     /* Null means every axis. Negative axes count from the last. */
  int64_t axis_count;      /* 0, with `axes` not null, means no axis. */
  const wf_array* offsets; /* m + 1 int32 or int64 values that cut one axis, by default 0, into m segments. */
  const wf_array* where;   /* Bools that broadcast to the input. False leaves a value out. */
  double correction;       /* var and std divide by the count less this. */
  uint64_t flags;          /* WF_SKIP_NAN, WF_EXACT */
  wf_workspace workspace;
  wf_plan* dry_run; /* If not null, the call is checked but not run, and its plan is written here. */

  /* Integer labels with the shape of the reduced axes, which by default are the leading ones. Result k
   * reduces the values with label k, in their order. A label outside 0 to group_count - 1 leaves its value
   * out. */
  const wf_array* by;
  int64_t group_count;     /* 0 means the output's extent. */
  const wf_groups* groups; /* In place of `by`, which spares the sort. The axes default to 0. */

  /* In place of `offsets`: m int32 or int64 values each. Window i is the indices from begins[i] up to, but
   * without, ends[i]. Windows may overlap and leave gaps. */
  const wf_array* begins;
  const wf_array* ends;

  const wf_array* weights; /* For sum and mean. They broadcast to the input. */
  const wf_array* empty;   /* The result for no values: one element of any type, in the CPU's memory. */

  const double* ord; /* For norm: 1, 2 or infinity. Null means 2. */
} wf_reduce_options;

enum {
  WF_SKIP_NAN = 1,
  WF_EXACT = 16 /* The true result, rounded once. For sum, mean, var, std, sum_of_squares, dot and norm. */
};

/* Reduces `inputs` into `outputs`, whose dtype chooses the result type. An output has the input's shape with
 * the reduced axes either removed or of extent 1; with segments, windows or groups, the first of them has one
 * entry for each. The two inputs of dot broadcast together. On CUDA the call returns once the work is on the
 * stream. sum, prod, mean, dot, norm, all, any and count_nonzero take complex values too. */
WF_API wf_status wf_reduce(wf_reduction reduction, const wf_array* inputs, int32_t input_count,
                           const wf_array* outputs, int32_t output_count, const wf_reduce_options* options);

/* The result type that `reduction` has by default for values of type `input`. */
WF_API wf_status wf_reduce_dtype(wf_reduction reduction, wf_dtype input, wf_dtype* result);

/* The type in which dot or a weighted reduction takes values of two types. wf_reduce_dtype then gives the
 * result's. */
WF_API wf_status wf_common_dtype(wf_dtype first, wf_dtype second, wf_dtype* common);

typedef struct wf_group_options {
  size_t size;  /* sizeof(wf_group_options) */
  void* stream; /* A cudaStream_t on the arrays' device. */
  wf_workspace workspace;
  wf_plan* dry_run; /* As for wf_reduce. */
} wf_group_options;

/* Sorts the row-major positions of integer `labels` by label, and keeps equal ones in their order. `offsets`
 * gets m + 1 values, and so gives m. Group k is order[offsets[k]] up to order[offsets[k + 1]], and has
 * counts[k] members. The positions whose labels are outside 0 to m - 1 come last. The outputs have one axis
 * and are int32 or int64, and `counts` may be null. */
WF_API wf_status wf_group(const wf_array* labels, const wf_array* order, const wf_array* offsets,
                          const wf_array* counts, const wf_group_options* options);

/* Sets `count` to the greatest label plus one, or to 0 if no label is 0 or more. It waits for `stream`. */
WF_API wf_status wf_group_count(const wf_array* labels, int64_t* count, void* stream);

typedef struct wf_bin_options {
  size_t size;             /* sizeof(wf_bin_options) */
  void* stream;            /* A cudaStream_t on the arrays' device. */
  const wf_array* weights; /* They broadcast to the input. A bin then gets their sum, as a group does. */
  uint64_t flags;          /* WF_EXACT */
  wf_workspace workspace;
  wf_plan* dry_run; /* As for wf_reduce. */
} wf_bin_options;

/* Element k of `output`, which has one axis, gets the number of `labels` that equal k. It is int64, or with
 * weights has a type that their sum may have. */
WF_API wf_status wf_bincount(const wf_array* labels, const wf_array* output, const wf_bin_options* options);

/* The same for the values from edges[k] up to, but without, edges[k + 1]. The last bin includes its upper
 * edge. NaN is in no bin. */
WF_API wf_status wf_histogram(const wf_array* input, const wf_array* edges, const wf_array* output,
                              const wf_bin_options* options);

typedef int32_t wf_scan_op;
enum { WF_CUMULATIVE_SUM = 1, WF_CUMULATIVE_PROD = 2, WF_CUMULATIVE_MIN = 3, WF_CUMULATIVE_MAX = 4 };

/* Zeros are the defaults, and so is a null pointer in place of the struct. Later releases append fields. */
typedef struct wf_scan_options {
  size_t size;             /* sizeof(wf_scan_options) */
  void* stream;            /* A cudaStream_t on the arrays' device. */
  const int32_t* axis;     /* Null means 0 for one dimension, and with `offsets` or `keys`. */
  const wf_array* offsets; /* m + 1 int32 or int64 values that cut axis 0 into m segments. */
  const wf_array* keys;    /* One for each index of axis 0. The scan restarts where a key changes. */
  uint64_t flags;          /* WF_EXCLUSIVE, WF_REVERSE, WF_INCLUDE_INITIAL */
  wf_workspace workspace;
  wf_plan* dry_run; /* As for wf_reduce. */
} wf_scan_options;

enum { WF_EXCLUSIVE = 2, WF_REVERSE = 4, WF_INCLUDE_INITIAL = 8 };

/* Element i of `output` becomes the reduction of elements 0 to i of `input` along one axis. The output has
 * the input's shape, but one more along that axis with WF_INCLUDE_INITIAL, and its dtype chooses the result
 * type as for the reduction. It may be the input itself. On CUDA the call returns once the work is on the
 * stream. */
WF_API wf_status wf_scan(wf_scan_op op, const wf_array* input, const wf_array* output,
                         const wf_scan_options* options);

/* Zeros are the defaults, and so is a null pointer in place of the struct. Later releases append fields. */
typedef struct wf_recurrence_options {
  size_t size;             /* sizeof(wf_recurrence_options) */
  void* stream;            /* A cudaStream_t on the arrays' device. */
  const int32_t* axis;     /* Null means 0 for one dimension, and with `offsets`. */
  const wf_array* offsets; /* m + 1 int32 or int64 values that cut axis 0 into m segments. */
  /* h[-1]. It broadcasts to b's shape without the axis, or with `offsets` to that with m as its axis 0. */
  const wf_array* initial;
  const double* a_value;       /* One number in the CPU's memory, in place of `a`, which is then null. */
  const double* initial_value; /* The same in place of `initial`. */
  uint64_t flags;              /* WF_REVERSE */
  wf_workspace workspace;
  wf_plan* dry_run; /* As for wf_reduce. */
} wf_recurrence_options;

/* `output` becomes h, where h[i] = a[i] h[i-1] + b[i] along one axis. All are floats, and `a` broadcasts to
 * b's shape. The output has that shape, and b's type or a wider one. It may be `b` or `a` itself. The
 * arithmetic is in float64 if the output is, as it must be for an `a` of float64, and otherwise in float32.
 * On CUDA the call returns once the work is on the stream. */
WF_API wf_status wf_linear_recurrence(const wf_array* a, const wf_array* b, const wf_array* output,
                                      const wf_recurrence_options* options);

/* The calls from here to wf_cross_entropy_backward work on rows of floats. Their arithmetic is float64 if any
 * array of the call is, and otherwise float32. A forward result has the input's type or a wider one, and a
 * gradient any float type. An output of the input's shape may be that input itself, or `grad_output`. */

typedef struct wf_softmax_options {
  size_t size;           /* sizeof(wf_softmax_options) */
  void* stream;          /* A cudaStream_t on the arrays' device. */
  const int32_t* axis;   /* Null means the last. */
  const wf_array* where; /* Bools that broadcast to the input. False leaves a value out. */
  wf_workspace workspace;
  wf_plan* dry_run; /* As for wf_reduce. */
} wf_softmax_options;

/* exp(x) over its sum along one axis, and the logarithm of that. A place that is left out gets 0, and -inf.
 */
WF_API wf_status wf_softmax(const wf_array* input, const wf_array* output, const wf_softmax_options* options);
WF_API wf_status wf_log_softmax(const wf_array* input, const wf_array* output,
                                const wf_softmax_options* options);

/* The gradient of the input, from the forward call's output and options and the gradient of that output. A
 * place that is left out gets 0. */
WF_API wf_status wf_softmax_backward(const wf_array* grad_output, const wf_array* output,
                                     const wf_array* grad_input, const wf_softmax_options* options);
WF_API wf_status wf_log_softmax_backward(const wf_array* grad_output, const wf_array* output,
                                         const wf_array* grad_input, const wf_softmax_options* options);

typedef struct wf_norm_options {
  size_t size;            /* sizeof(wf_norm_options) */
  void* stream;           /* A cudaStream_t on the arrays' device. */
  const wf_array* weight; /* One float for each index of the last axis. */
  const wf_array* bias;   /* The same, for wf_layer_norm alone. Its backward call does not read it. */
  const double* eps;      /* Null means 1e-6 for wf_rms_norm and 1e-5 for wf_layer_norm. */
  wf_workspace workspace;
  wf_plan* dry_run; /* As for wf_reduce. */
} wf_norm_options;

/* Over the last axis: x / sqrt(mean(x^2) + eps) weight, and (x - mean(x)) / sqrt(var(x) + eps) weight + bias.
 */
WF_API wf_status wf_rms_norm(const wf_array* input, const wf_array* output, const wf_norm_options* options);
WF_API wf_status wf_layer_norm(const wf_array* input, const wf_array* output, const wf_norm_options* options);

/* The gradients, from the forward call's input and options and the gradient of its output. `grad_weight` and
 * `grad_bias` may be null. Each of their elements is the tree over the rows. */
WF_API wf_status wf_rms_norm_backward(const wf_array* grad_output, const wf_array* input,
                                      const wf_array* grad_input, const wf_array* grad_weight,
                                      const wf_norm_options* options);
WF_API wf_status wf_layer_norm_backward(const wf_array* grad_output, const wf_array* input,
                                        const wf_array* grad_input, const wf_array* grad_weight,
                                        const wf_array* grad_bias, const wf_norm_options* options);

typedef struct wf_cross_entropy_options {
  size_t size;                 /* sizeof(wf_cross_entropy_options) */
  void* stream;                /* A cudaStream_t on the arrays' device. */
  const int64_t* ignore_index; /* Null means -100. A row with this target has a loss and a gradient of 0. */
  wf_workspace workspace;
  wf_plan* dry_run; /* As for wf_reduce. */
} wf_cross_entropy_options;

/* One loss for each row of `logits`, whose last axis is the classes. `targets` are integers, and they and
 * `output` have the shape of the other axes. The loss is float32 or float64. A target that is out of range is
 * an error on the CPU. On a GPU its row gets NaN. */
WF_API wf_status wf_cross_entropy(const wf_array* logits, const wf_array* targets, const wf_array* output,
                                  const wf_cross_entropy_options* options);

/* The gradient of the logits. `grad_output`, that of the losses, broadcasts to the shape of `targets`. */
WF_API wf_status wf_cross_entropy_backward(const wf_array* grad_output, const wf_array* logits,
                                           const wf_array* targets, const wf_array* grad_logits,
                                           const wf_cross_entropy_options* options);

typedef struct wf_matmul_options {
  size_t size;  /* sizeof(wf_matmul_options) */
  void* stream; /* A cudaStream_t on the arrays' device. */
  wf_workspace workspace;
  wf_plan* dry_run; /* As for wf_reduce. */
} wf_matmul_options;

/* The matrix product. The last two axes are the matrices, and the others broadcast. An `a` with one axis is a
 * row and such a `b` is a column, and the output then lacks that axis. All three have one float type. Each
 * result depends on its row of `a` and its column of `b` alone. */
WF_API wf_status wf_matmul(const wf_array* a, const wf_array* b, const wf_array* output,
                           const wf_matmul_options* options);

typedef struct wf_select_options {
  size_t size;  /* sizeof(wf_select_options) */
  void* stream; /* A cudaStream_t on the arrays' device. */
  wf_workspace workspace;
  wf_plan* dry_run; /* As for wf_reduce. */
} wf_select_options;

/* Copies the values of `input` at which `mask`, bools of the same shape, is true to the start of `output`, in
 * row-major order. `output` has one axis and the input's type, and what does not fit in it is dropped.
 * `count`, one int64 on the same device, gets the number of true values, whether they fit or not. */
WF_API wf_status wf_select(const wf_array* input, const wf_array* mask, const wf_array* output,
                           const wf_array* count, const wf_select_options* options);

/* Writes the m + 1 offsets of the m runs of equal neighbours in `keys` to the start of `offsets`, int32 or
 * int64, and drops those that do not fit. `count`, one int64 on the same device, gets m. */
WF_API wf_status wf_run_offsets(const wf_array* keys, const wf_array* offsets, const wf_array* count,
                                const wf_select_options* options);

typedef int32_t wf_exact_kind;
enum {
  WF_EXACT_SUMS = 1,     /* Rounds to sum or mean. */
  WF_EXACT_PRODUCTS = 2, /* Rounds to dot, sum_of_squares or norm. */
  WF_EXACT_MOMENTS = 3,  /* Rounds to sum, mean, var, std, sum_of_squares or norm. */
  WF_EXACT_WEIGHTED = 4  /* Rounds to the weighted mean. */
};

/* An exact accumulator in the caller's memory. Zeroed words are an empty one, and the element-wise sum of two
 * of one kind and type is their merge. Calls that write to one must not overlap in time. */
typedef struct wf_exact_sum {
  int64_t* words; /* wf_exact_word_count of them. */
  wf_device device;
  wf_exact_kind kind;
  wf_dtype dtype; /* Of the values. */
} wf_exact_sum;

enum {
  WF_EXACT_STATES_WORD = 0,   /* How many normalised states the words are the sum of. */
  WF_EXACT_COUNT_WORD = 1,    /* How many values they hold. */
  WF_EXACT_HEADROOM = 1 << 30 /* The most states. */
};

WF_API wf_status wf_exact_word_count(wf_exact_kind kind, wf_dtype dtype, int64_t* count);

/* On CUDA the next four return once the work is on the stream. They cannot then report words that are past
 * the headroom, which round to NaN instead. */
WF_API wf_status wf_exact_reset(const wf_exact_sum* sum, void* stream);

/* Adds every value of an array, and normalises. Products take two arrays, or one to square. Of the options,
 * `stream`, `where`, `weights`, WF_SKIP_NAN, `workspace` and `dry_run` apply. WF_EXACT_WEIGHTED needs
 * weights, and has their common type with the values. Products may take them in place of a second array, and
 * are of float64 if the two types differ. */
WF_API wf_status wf_exact_add(const wf_exact_sum* sum, const wf_array* inputs, int32_t input_count,
                              const wf_reduce_options* options);

/* Adds the words of `other`, which is on the same device, to those of `sum`. */
WF_API wf_status wf_exact_merge(const wf_exact_sum* sum, const wf_exact_sum* other, void* stream);

/* Writes what wf_reduce with WF_EXACT gives for all the values so far to `output`, one element on the same
 * device. Of the options, `stream`, `correction` and `dry_run` apply. */
WF_API wf_status wf_exact_round(const wf_exact_sum* sum, wf_reduction reduction, const wf_array* output,
                                const wf_reduce_options* options);

/* Sets `size` to that of the stored form, which depends only on the values, and unless `bytes` is null writes
 * the form there, in the CPU's memory. It then waits for `stream`. */
WF_API wf_status wf_exact_save(const wf_exact_sum* sum, void* bytes, size_t capacity, size_t* size,
                               void* stream);

/* Checks a stored form, and says what it holds. */
WF_API wf_status wf_exact_describe(const void* bytes, size_t size, wf_exact_kind* kind, wf_dtype* dtype);

/* Replaces `sum` with a stored form of the same kind and type. */
WF_API wf_status wf_exact_load(const wf_exact_sum* sum, const void* bytes, size_t size, void* stream);

/* An array of exact accumulators, which are its cells. Zeroed words are an empty one, and the element-wise
 * sum of two with one kind, type and shape is their merge. With rank 0 it is a wf_exact_sum. Otherwise, if a
 * cell has w words, w flags come first, and then w planes. Plane i has word i of every cell, in row-major
 * order, and is all zero while flag i is. */
typedef struct wf_exact_field {
  int64_t* words; /* wf_exact_field_word_count of them. */
  wf_device device;
  wf_exact_kind kind;
  wf_dtype dtype;
  int32_t rank;
  const int64_t* shape;
} wf_exact_field;

/* It reads neither `words` nor `device`. */
WF_API wf_status wf_exact_field_word_count(const wf_exact_field* field, int64_t* count);

/* The next five are like those of wf_exact_sum. A cell that is past the headroom rounds to NaN. */
WF_API wf_status wf_exact_field_reset(const wf_exact_field* field, void* stream);

/* Each cell gets the values that wf_reduce would reduce into it with these options, so the result of that
 * must have the field's shape. Without axes, groups or segments, the input itself has that shape. */
WF_API wf_status wf_exact_field_add(const wf_exact_field* field, const wf_array* inputs, int32_t input_count,
                                    const wf_reduce_options* options);
WF_API wf_status wf_exact_field_merge(const wf_exact_field* field, const wf_exact_field* other, void* stream);
WF_API wf_status wf_exact_field_round(const wf_exact_field* field, wf_reduction reduction,
                                      const wf_array* output, const wf_reduce_options* options);
WF_API wf_status wf_exact_field_load(const wf_exact_field* field, const void* bytes, size_t size,
                                     void* stream);

/* As wf_exact_save, but the size depends on the values, so it always waits. */
WF_API wf_status wf_exact_field_save(const wf_exact_field* field, void* bytes, size_t capacity, size_t* size,
                                     void* stream);

/* Checks a stored form, and sets the kind, dtype, rank and shape of `field`. `shape` gets the extents, and
 * has room for WF_MAX_RANK of them. */
WF_API wf_status wf_exact_field_describe(const void* bytes, size_t size, wf_exact_field* field,
                                         int64_t* shape);

typedef struct wf_total_norm_options {
  size_t size;  /* sizeof(wf_total_norm_options) */
  void* stream; /* A cudaStream_t on the arrays' device. */
  wf_workspace workspace;
  wf_plan* dry_run; /* As for wf_reduce. */
} wf_total_norm_options;

/* The 2-norm of all the values of some arrays, rounded once. They are on one device, and each may be of any
 * float or complex type. `output` is one float32 or float64. */
WF_API wf_status wf_total_norm(const wf_array* arrays, int64_t count, const wf_array* output,
                               const wf_total_norm_options* options);

/* Adds the squares of those values to an accumulator of products of float64, and so can total them over
 * ranks. */
WF_API wf_status wf_exact_add_squares(const wf_exact_sum* sum, const wf_array* arrays, int64_t count,
                                      const wf_total_norm_options* options);

/* Checks that `offsets` rise from 0 to `length` and never fall. wf_reduce does so itself on the CPU; on CUDA
 * it cannot without waiting. This call waits for `stream`. */
WF_API wf_status wf_check_offsets(const wf_array* offsets, int64_t length, void* stream);

/* The same for windows, which must lie between 0 and `length` and not end before they begin. */
WF_API wf_status wf_check_windows(const wf_array* begins, const wf_array* ends, int64_t length, void* stream);

/* The same for the edges of wf_histogram, which must never fall or be NaN. */
WF_API wf_status wf_check_edges(const wf_array* edges, void* stream);

/* The message of this thread's last failed call. Valid until the thread's next failure. */
WF_API const char* wf_last_error(void);

/* What a binding for another language calls the arrays. A null name keeps the usual one. */
typedef struct wf_argument_names {
  size_t size; /* sizeof(wf_argument_names) */
  const char* input;
  const char* second_input;
  const char* output;
  const char* second_output;
} wf_argument_names;

/* Makes this thread's later messages use these names, until a call with null restores the usual ones. The
 * strings are not copied. */
WF_API wf_status wf_set_argument_names(const wf_argument_names* names);

/* Such as "0.1.0". */
WF_API const char* wf_version(void);

typedef struct wf_device_info {
  size_t size;           /* sizeof(wf_device_info), set by the caller. */
  char name[256];        /* The processor's model. */
  char target[64];       /* The instruction set in use, such as "AVX2", "portable" or "sm_90". */
  int64_t memory_bytes;  /* In all, free or not. */
  int64_t compute_units; /* Threads that a CPU call may use, or a GPU's multiprocessors. */
} wf_device_info;

/* How many devices of a kind can be used. Where that is 0, wf_describe_device fails with the reason. */
WF_API int32_t wf_device_count(wf_device_kind kind);
WF_API wf_status wf_describe_device(wf_device device, wf_device_info* info);

/* Limits the threads of each CPU call. 0 restores the default: WARPFOLD_NUM_THREADS, else every usable core.
 */
WF_API wf_status wf_set_thread_count(int32_t count);

/* Memory for callers that have no CUDA runtime of their own. On CUDA all three are ordered on `stream`, and
 * a copy to or from the CPU has finished with the CPU's memory when it returns. */
WF_API wf_status wf_allocate(wf_device device, size_t bytes, void* stream, void** data);
WF_API wf_status wf_free(wf_device device, void* data, void* stream);
WF_API wf_status wf_copy(wf_device to, void* destination, wf_device from, const void* source, size_t bytes,
                         void* stream);

/* Waits for the work on `stream`, and reports a fault in it. */
WF_API wf_status wf_synchronize(wf_device device, void* stream);

/* The next six take a CUDA device, and do not wait. They let a language binding that has no CUDA runtime of
 * its own order its streams and keep its arrays alive. */

/* Sets `is_capturing` to 1 if `stream` is being captured into a graph, and otherwise to 0. */
WF_API wf_status wf_stream_is_capturing(wf_device device, void* stream, int32_t* is_capturing);

/* The values of cudaStreamCaptureMode. In the relaxed mode, a thread may allocate during a capture. */
typedef int32_t wf_capture_mode;
enum { WF_CAPTURE_GLOBAL = 0, WF_CAPTURE_THREAD_LOCAL = 1, WF_CAPTURE_RELAXED = 2 };

/* Swaps `mode` with this thread's capture mode. */
WF_API wf_status wf_exchange_capture_mode(wf_device device, wf_capture_mode* mode);

/* Makes a cudaEvent_t that completes when `stream` has run the work that is on it now. */
WF_API wf_status wf_stream_record_event(wf_device device, void* stream, void** event);

/* Makes later work on `stream` wait for `event`, which may be destroyed at once. */
WF_API wf_status wf_stream_wait_event(wf_device device, void* stream, void* event);
WF_API wf_status wf_destroy_event(wf_device device, void* event);

/* Calls `callback(argument)` once the work now on `stream` has no more use for its memory: when it has run,
 * or under capture when the graph and all that was made from it are destroyed. The callback runs on a thread
 * of CUDA's, and must not block or call CUDA. It never runs if this call fails. */
WF_API wf_status wf_stream_call_when_done(wf_device device, void* stream, void (*callback)(void*),
                                          void* argument);

/* Waits for the whole device, then returns the scratch memory that the library keeps on it. On a GPU that the
 * process has not used, it does nothing. */
WF_API wf_status wf_release_scratch(wf_device device);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size) */

#endif
