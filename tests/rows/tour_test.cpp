// A short visit to every method, for the sanitizers. Each call has a stage of its own, so that its inputs end
// where their allocations do.
#include "rows/fixture.hpp"

namespace warpfold::test {
namespace {

class tour_test : public row_test {
 protected:
  void visit(row_kind kind, const row_geometry& shape) {
    stage fresh(device());
    const dtype type = ++calls_ % 3 == 0 ? dtype::bfloat16 : dtype::float32;
    expect(runs_right(calls_ % 7 == 0 ? draw(kind, shape) : draw(kind, {type}, shape), fresh));
  }
  void visit_every_kind(const row_geometry& shape) {
    for (const row_kind kind : all_row_kinds) visit(kind, shape);
  }

 private:
  int calls_ = 0;
};

WARPFOLD_ROW_SUITE(RowTour, tour_test);

TEST_P(RowTour, ShortRows) {
  for (const int64_t length : {1, 3, 8, 33, 128, 257, 1000}) visit_every_kind({dense({11, length})});
}

TEST_P(RowTour, LongRows) {
  for (const int64_t length : {2049, 8200, 40'001, 131'080}) visit_every_kind({dense({2, length})});
  for (const row_kind kind : {row_kind{softmax}, row_kind{cross_entropy}, row_kind{layer_norm, true}})
    visit(kind, {dense({1, 1'100'001})});
}

TEST_P(RowTour, MasksStridesAndInPlace) {
  visit_every_kind({.input = dense({5, 301}).shifted(1), .has_mask = true});
  visit_every_kind({.input = dense({5, 301}).stored_as({1, 0}), .has_mask = true, .scrambles = true});
  visit_every_kind({.input = dense({3, 5000}), .in_place = overwritten::input});
  for (const int64_t length : {5, 700}) {
    for (const bool is_backward : {false, true})
      visit({softmax, is_backward}, {.input = dense({length, 35}), .axis = 0});
  }
}

TEST_P(RowTour, ParameterGradients) {
  for (const extents& shape : {extents{3001, 7}, extents{300, 520}, extents{0, 9}})
    visit({layer_norm, true}, {dense(shape)});
}

}  // namespace
}  // namespace warpfold::test
