// The shortest tour of every kernel, for compute-sanitizer. On a GPU, a call's plan must name the kernel that
// it is here for, so that a change to a planner cannot silently take one out of the tour.
#include <string>
#include <string_view>

#include "hardening/calls/draw.hpp"
#include "support/any_call.hpp"
#include "support/fixture.hpp"
#include "support/random_values.hpp"
#include "support/setting.hpp"

namespace warpfold::test {
namespace {

class KernelTour : public device_test {
 protected:
  // Each call has a new stage, whose inputs end where their allocations do.
  template <class Call>
  void visit(std::string_view kernel, const Call& work, call_site site = call_site::here()) {
    stage fresh(device());
    expect(runs_right(work, fresh), site);
    if (device().kind != device_kind::cuda || kernel.empty()) return;
    call_plan plan{};
    fresh.launch_with({.dry_run = &plan});
    const std::string_view text = plan.text;
    if (text.substr(0, text.find_first_of(",:")) != kernel)
      ADD_FAILURE_AT(site.file, site.line) << "the plan is not " << kernel << " but " << text;
  }

  // For the kernels that no plan names.
  template <class Draw>
  void visit_drawn(const Draw& draw, int count, call_site site = call_site::here()) {
    for (; count > 0; --count)
      std::visit([&](const auto& work) { visit("", work, site); }, draw(random().bits(), 20'000));
  }

  // No call reveals that a new GPU is running code that was compiled for an older one, hence the setting.
  [[nodiscard]] bool has_clusters() const {
    const std::string target = describe(device()).target;
    const bool is_new = target.starts_with("sm_") && std::stoi(target.substr(3)) >= 90;
    return setting("WARPFOLD_TEST_CLUSTERS", is_new ? 1 : 0) != 0;
  }

  call sum_of(const geometry& shape) { return random_call(float32_sum, shape, random()); }
  call exact_of(reduction op, const geometry& shape) {
    call work = random_exact_call({op, dtype::float32, dtype::float32}, shape, true, random());
    work.correction = 0;
    return work;
  }
  scan_call scan_of(const scan_geometry& shape) { return random_scan(float32_sum, {}, shape, random()); }
  row_call rows_of(row_kind kind, const layout& input) {
    return random_row_call(kind, {dtype::float32}, {input}, random());
  }
  product_call product_of(int64_t rows, int64_t inner, int64_t columns, dtype type = dtype::float32) {
    return random_product(type, dense({rows, inner}), dense({inner, columns}), random());
  }
  labelling labels_of(int64_t length, int64_t groups) {
    return random_labels(dtype::int32, dense({length}), groups, label_spread::zipf, random(), 0.1);
  }
};

INSTANTIATE_TEST_SUITE_P(, KernelTour, testing::Values(device_id::cpu(), device_id::cuda()), device_suffix);

// Several of these kernels only take calls of over 2^20 values.
TEST_P(KernelTour, Reductions) {
  visit("reduce_rows", sum_of({.input = dense({150'001})}));
  visit("reduce_values", sum_of({.input = dense({3000, 33}), .axes = {0}}));
  visit("reduce_columns", sum_of({.input = dense({9000, 128}), .axes = {0}}));
  visit("reduce_packed_columns", sum_of({.input = dense({400'000, 3}), .axes = {0}}));
  visit("reduce_tiles", sum_of({.input = dense({12'000, 100}), .axes = {1}}));
  visit("reduce_transposed", sum_of({.input = dense({20, 60'001}).stored_as({1, 0})}));
  visit("reduce_vectors", random_call({reduction::max, dtype::uint8, dtype::uint8},
                                      {.input = dense({12'000, 100}), .axes = {1}}, random()));
  visit("reduce_column_extremes", random_call({reduction::minmax, dtype::float16, dtype::float16},
                                              {.input = dense({7, 150'001}), .axes = {0}}, random()));
  // These tiles are gathered, in vectors and in the order of memory.
  visit("reduce_tiles", random_call({reduction::sum, dtype::bfloat16, dtype::bfloat16},
                                    {.input = padded(460'000, 37, 2)}, random()));
  visit("reduce_tiles", sum_of({.input = dense({1'700'001, 5}).stored_as({1, 0})}));
}

TEST_P(KernelTour, SegmentsAndGroups) {
  visit("reduce_segment_tiles", sum_of(segmented({0, 5, 70'001, 0, 256, 1})));
  visit("reduce_segment_columns", sum_of(segmented({5, 0, 3000}, {65})));
  visit("sum_segment_vectors", sum_of(segmented({5, 0, 3000}, {64})));
  visit("reduce_segment_columns",
        sum_of({.input = dense({3000}), .windows = arbitrary_windows(3000, 9000, random())}));
  const labelling by = labels_of(20'001, 300);
  visit("reduce_segment_tiles", sum_of(labelled(by)));
  visit("sort_labels", dense_group_call(by));
  visit("count_labels", bin_call{.input = by.labels, .output = dense({by.group_count})});
  const array edges = uniform_edges(dtype::float64, 300, 0, 1);
  visit("count_labels",
        bin_call{values_around(edges, dtype::float32, dense({20'001}), random()), edges, dense({300})});
}

// `scan_rows` only takes a row of more tiles than the GPU can hold at once.
TEST_P(KernelTour, Scans) {
  visit("scan_rows_single_wave", scan_of({.input = dense({150'001})}));
  visit("scan_rows", scan_of({.input = dense({5'300'001})}));
  visit("scan_staged", scan_of({.input = dense({300, 16}), .axis = 1}));
  visit("scan_staged", scan_of({.input = dense({3, 400'001}).stored_as({1, 0}), .axis = 1}));
  visit("scan_strided", scan_of({.input = dense({3000, 33})}));
  visit("scan_strided",
        random_scan({reduction::min, dtype::int8, dtype::int8}, {}, {.input = dense({70, 44})}, random()));
  visit("scan_by_offsets", scan_of(cut_by_offsets({0, 5, 40'001, 0, 256, 1})));
  visit("scan_by_keys", scan_of(cut_by_keys({5, 40'001, 256, 1})));
  visit("select", random_select(dtype::float32, dense({40'001}), 0.5, random()));
  visit("select",
        run_offsets_call{random_keys(dtype::int32, mixed_lengths(), 1, random()), dtype::int32, dense({20})});
}

TEST_P(KernelTour, Recurrences) {
  const auto recurrence = [&](const recurrence_case& form) { return random_recurrence(form, random()); };
  visit("scan_rows", recurrence({.b = dense({150'001}), .a = dense({150'001})}));
  visit("scan_rows", recurrence({.b = dense({9, 1000}),
                                 .axis = 1,
                                 .type = dtype::bfloat16,
                                 .initial = dense({9}),
                                 .reverse = true}));
  visit("scan_strided", recurrence({.b = dense({3000, 33}), .a = dense({3000, 33})}));
  visit("scan_by_offsets",
        recurrence(
            {.b = dense({20'000}), .initial = dense({3}), .segments = std::vector<int64_t>{7, 0, 19'993}}));
}

// The rows are shared by lanes, by a block and by a cluster, and the last are too long to be held.
TEST_P(KernelTour, Rows) {
  using enum row_function;
  for (const row_kind kind : {row_kind{softmax}, {cross_entropy}, {layer_norm}, {layer_norm, true}}) {
    visit("held_rows", rows_of(kind, dense({11, 33})));
    visit("held_rows", rows_of(kind, dense({3, 2049})));
  }
  visit("plain_rows", rows_of({softmax}, dense({3, 4096})));
  visit("plain_rows", rows_of({rms_norm, true}, dense({300, 512})));
  visit(has_clusters() ? "held_rows" : "streamed_rows", rows_of({softmax}, dense({2, 40'001})));
  for (const row_kind kind : {row_kind{softmax}, {layer_norm, true}})
    visit("streamed_rows", rows_of(kind, dense({1, 1'100'001})));
}

TEST_P(KernelTour, MatrixProducts) {
  visit("matmul_tiny_tiles", product_of(3, 1300, 68));
  visit("matmul_few_rows", product_of(8, 140, 4100));
  visit("matmul_small_tiles", product_of(700, 36, 700, dtype::float64));
  visit("matmul_large_tiles", product_of(1030, 36, 2050));
}

// Hard values leave some intervals undecided, which takes those outputs to the tables.
TEST_P(KernelTour, ExactReductions) {
  visit("exact_table", exact_of(reduction::sum, {.input = dense({70'001})}));
  visit("exact_table", exact_of(reduction::dot, {.input = dense({2000, 33}), .axes = {0}}));
  visit("exact_table", exact_of(reduction::var, segmented({0, 5, 40'001, 0, 256, 1})));
  visit("exact_interval", exact_of(reduction::sum, {.input = dense({16'500, 4}), .axes = {1}}));
  visit("exact_interval", exact_of(reduction::var, {.input = dense({300, 33}), .axes = {1}}));
  visit("exact_groups", exact_of(reduction::sum, labelled(labels_of(20'001, 12))));
}

TEST_P(KernelTour, Accumulators) {
  const geometry whole = {.input = dense({5001})};
  const geometry columns = {.input = dense({70, 33}), .axes = {0}};
  const geometry one_value_each = {.input = dense({700}), .axes = {}};
  for (const geometry& shape : {whole, columns, one_value_each}) {
    const call step = exact_of(reduction::var, shape);
    visit("", accumulator_call{exact_kind::moments, {step, step}, 1});
  }
  total_norm_call list = {{}, dtype::float32};
  for (const int64_t length : {1, 33, 40'001})
    list.arrays.push_back({hard_values(dtype::float32, dense({length}), random())});
  visit("exact_list", list);
  visit_drawn(arbitrary_exact_total, 10);
}

TEST_P(KernelTour, ComplexValuesFormulasAndQueries) {
  visit_drawn(arbitrary_complex_call, 40);
  for (int draw = 0; draw < 15; ++draw) {
    visit("", arbitrary_formula(random().bits(), 20'000));
    visit("", arbitrary_query(random().bits(), 20'000));
  }
}

}  // namespace
}  // namespace warpfold::test
