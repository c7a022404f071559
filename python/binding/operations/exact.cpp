// total_norm, and the state of a warpfold.ExactSum: an accumulator whose words are an array of some
// framework. ExactSum's lock keeps two threads from using one at once.
#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "binding/arguments.hpp"
#include "binding/call.hpp"
#include "binding/operations/operations.hpp"

namespace warpfold::python {
namespace {

constexpr const char* own_role = "the accumulator";
constexpr std::array<std::string_view, 4> kind_names = {"sums", "products", "moments", "weighted"};

exact_kind to_kind(nb::handle value) {
  std::string_view text;
  if (nb::try_cast(value, text)) {
    for (std::size_t row = 0; row < kind_names.size(); ++row) {
      if (kind_names[row] == text) return static_cast<exact_kind>(WF_EXACT_SUMS + row);
    }
  }
  refuse(PyExc_ValueError, "kind is {!r}; use 'sums', 'products', 'moments' or 'weighted'", value);
}

std::span<const std::byte> to_span(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

// Adds a list of arrays to the call. `first` is the view of its first one, if the call has that already.
std::vector<input_view> add_arrays(call& arrays, const nb::tuple& list, const output_view* first = nullptr) {
  std::vector<input_view> views;
  views.reserve(list.size());
  if (first != nullptr) views.emplace_back(*first);
  while (views.size() < list.size())
    views.emplace_back(
        arrays.add(list[views.size()], ("arrays[" + std::to_string(views.size()) + "]").c_str()));
  return views;
}

bool has_float64(std::span<const input_view> arrays) {
  return std::ranges::any_of(
      arrays, [](const input_view& each) { return real_dtype(each.dtype()) == dtype::float64; });
}

// There is at least one array.
nb::object total_norm_of(const nb::tuple& list, nb::handle out, nb::handle stream) {
  call arrays(list[0], "arrays[0]", stream);
  const std::vector<input_view> views = add_arrays(arrays, list, &arrays.first());
  const destination result = arrays.add_result(out, "out", extents(), nb::none(),
                                               has_float64(views) ? dtype::float64 : dtype::float32);
  launch_options options = {.stream = arrays.stream()};
  arrays.run(options, [&] { total_norm(views, result.view, options); });
  return arrays.finish(result);
}

destination allocate_words(call& arrays, std::int64_t count, const extents& shape) {
  try {
    return arrays.add_new({count}, dtype::int64);
  } catch (const nb::python_error& raised) {
    if (shape.empty() || (!raised.matches(PyExc_MemoryError) && !raised.matches(PyExc_RuntimeError))) throw;
    refuse(
        PyExc_MemoryError,
        "an accumulator of shape {} needs {} bytes, which cannot be allocated; give it a smaller shape ({})",
        to_python(shape), count * 8, raised.value());
  }
}

class accumulator {
 public:
  // An empty one, with words of the framework and device of `like`.
  accumulator(nb::handle like, dtype type, exact_kind kind, const extents& shape)
      : type_(type), kind_(kind), shape_(shape) {
    call arrays(like, "x", nb::none());
    const destination made = allocate_words(arrays, ExactSum::word_count(type, kind, shape), shape);
    words_ = made.array;
    device_ = made.view.device();
    shared_.allocation_stream = arrays.stream();
    arrays.serialize(words_, shared_);
    arrays.run([&] { exact_sum(made.view, arrays).reset(); });
  }

  static accumulator from_bytes(nb::handle like, const nb::bytes& bytes) {
    const std::span<const std::byte> contents = to_span(bytes);
    wf_exact_field stored{};
    std::array<std::int64_t, max_rank> shape{};
    detail::check(wf_exact_field_describe(contents.data(), contents.size(), &stored, shape.data()));
    accumulator loaded(like, static_cast<dtype>(stored.dtype), static_cast<exact_kind>(stored.kind),
                       std::span(stored.shape, static_cast<std::size_t>(stored.rank)));
    loaded.run_and_wait(access::write, [&](ExactSum sum) { sum.load(contents); });
    loaded.is_empty_ = false;
    return loaded;
  }

  nb::object words() const { return words_; }
  std::string_view type_name() const { return name(type_); }
  std::string_view kind_name() const { return kind_names[static_cast<int>(kind_) - WF_EXACT_SUMS]; }
  nb::tuple shape() const { return to_python(shape_); }
  std::string device_name() const { return name(device_); }

  // Whether its framework and device are final, because an array was added or the words were shared.
  bool is_placed() const { return is_placed_; }
  // True only if it is known, without waiting, to hold no values.
  bool is_empty() const { return is_empty_; }

  // The words, for the caller to use on the current stream.
  nb::object share_words() {
    if (device_.kind == device_kind::cuda) call(words_, own_role, nb::none()).serialize(words_, shared_);
    is_placed_ = true;
    is_empty_ = false;
    return words_;
  }

  void reset() {
    call arrays(words_, own_role, nb::none(), access::write);
    arrays.serialize(words_, shared_);
    arrays.run([&] { exact_sum(arrays.first(), arrays).reset(); });
  }

  void add(nb::handle x, nb::handle y, nb::handle where, nb::handle skip_nan, nb::handle axis, nb::handle by,
           nb::handle weights) {
    if (!y.is_none() && kind_ != exact_kind::products)
      refuse(PyExc_ValueError, "y is given to an accumulator of {}; make one of kind 'products'",
             kind_name());
    call arrays(words_, own_role, nb::none(), access::write);
    const input_view values = add_terms(arrays, x, "x");
    const auto factors = y.is_none() ? std::nullopt : std::optional(add_terms(arrays, y, "y"));
    add_options options = {.where = arrays.add_optional(where, "where"),
                           .skip_nan = to_flag(skip_nan, "skip_nan")};
    options.axes = to_axes(axis);
    options.by = arrays.add_optional(by, "by");
    options.weights = arrays.add_optional(weights, "weights");
    arrays.serialize(words_, shared_);
    arrays.run(options, [&] {
      ExactSum sum = exact_sum(arrays.first(), arrays);
      factors ? sum.add(values, *factors, options) : sum.add(values, options);
      if (options.dry_run == nullptr) note_update(true);
    });
  }

  // Returns whether any array is of float64.
  bool add_squares(const nb::tuple& list) {
    call arrays(words_, own_role, nb::none(), access::write);
    const std::vector<input_view> views = add_arrays(arrays, list);
    launch_options options;
    arrays.serialize(words_, shared_);
    arrays.run(options, [&] {
      exact_sum(arrays.first(), arrays).add_squares(views, options.workspace, options.dry_run);
      if (options.dry_run == nullptr) note_update(true);
    });
    return has_float64(views);
  }

  void normalize() {
    call arrays(words_, own_role, nb::none(), access::write);
    arrays.serialize(words_, shared_);
    arrays.run([&] { exact_sum(arrays.first(), arrays).normalize(); });
  }

  void merge(accumulator& other) {
    if (other.device_ == device_) return merge_on_device(other, other.is_placed_);
    accumulator copy = from_bytes(words_, other.to_bytes());
    merge_on_device(copy, other.is_placed_);
  }

  nb::object round(std::string_view operation, nb::handle type, nb::handle correction) {
    const reduction op = named(all_reductions, operation, "operation");
    const double removed = to_real(correction, "correction");
    call arrays(words_, own_role, nb::none());
    const destination result = arrays.add_result(nb::none(), "out", shape_, type, result_dtype(op, type_));
    arrays.serialize(words_, shared_);
    arrays.run([&] { exact_sum(arrays.first(), arrays).round(op, result.view, removed); });
    return arrays.finish(result);
  }

  nb::object counts() {
    call arrays(words_, own_role, nb::none());
    arrays.serialize(words_, shared_);
    return arrays.finish(arrays.add_copy(exact_sum(arrays.first(), arrays).counts(), shape_, dtype::int64));
  }

  std::int64_t count() {
    std::int64_t values = 0;
    run_and_wait(access::read, [&](const ExactSum& sum) { values = sum.count(); });
    return values;
  }

  nb::bytes to_bytes() {
    std::vector<std::byte> stored;
    run_and_wait(access::read, [&](const ExactSum& sum) { stored = sum.to_bytes(); });
    return nb::bytes(stored.data(), stored.size());
  }

 private:
  // An empty list has no type of its own, though NumPy calls it float64.
  input_view add_terms(call& arrays, nb::handle array, const char* role) const {
    input_view terms = arrays.add(array, role);
    if (terms.size() > 0 || !framework::of(array).has_no_device()) return terms;
    return {terms.data(), type_, terms.shape(), terms.device()};
  }

  // The library's accumulator over `words`, on the call's stream.
  ExactSum exact_sum(const output_view& words, const call& arrays) const {
    if (words.dtype() != dtype::int64)
      throw error(status::unsupported_type, "words are no longer int64; restore them");
    const view typed(static_cast<std::int64_t*>(words.data()), words.shape(), words.strides(),
                     words.device());
    return {typed, type_, kind_, arrays.stream(), shape_};
  }

  void merge_on_device(accumulator& other, bool places) {
    call arrays(words_, own_role, nb::none(), access::write);
    const output_view theirs = arrays.add(other.words_, "other");
    arrays.serialize(words_, shared_);
    arrays.serialize(other.words_, other.shared_);
    arrays.run([&] {
      ExactSum sum = exact_sum(arrays.first(), arrays);
      sum.merge(other.exact_sum(theirs, arrays));
      note_update(places);
      if (shape_.empty()) sum.normalize();  // It needs no workspace. A merge of fields normalises anyway.
    });
  }

  // This is called with the update itself, since a KeyboardInterrupt may be raised as soon as the GIL is
  // back.
  void note_update(bool places) {
    is_placed_ = is_placed_ || places;
    is_empty_ = false;
  }

  template <class Work>
  void run_and_wait(access use, const Work& work) {
    call arrays(words_, own_role, nb::none(), use);
    arrays.refuse_capture("copying an accumulator", "do it outside the capture");
    arrays.serialize(words_, shared_);
    arrays.run([&] { work(exact_sum(arrays.first(), arrays)); });
  }

  nb::object words_;
  shared_array shared_;
  device_id device_;
  dtype type_;
  exact_kind kind_;
  extents shape_;
  bool is_placed_ = false;
  bool is_empty_ = true;
};

}  // namespace

void define_accumulator(nb::module_& module) {
  module.def("total_norm", total_norm_of, nb::arg("arrays"), any("out"), any("stream"));
  nb::class_<accumulator>(module, "Accumulator")
      .def_static(
          "empty",
          [](nb::handle like, std::string_view type, nb::handle kind, nb::handle shape) {
            return accumulator(like, named(array_dtypes, type, "dtype"), to_kind(kind), to_shape(shape));
          },
          any("like"), any("dtype"), any("kind"), any("shape"))
      .def_static("from_bytes", accumulator::from_bytes, any("like"), nb::arg("stored"))
      .def_prop_ro("words", &accumulator::words)
      .def_prop_ro("dtype", &accumulator::type_name)
      .def_prop_ro("kind", &accumulator::kind_name)
      .def_prop_ro("shape", &accumulator::shape)
      .def_prop_ro("device", &accumulator::device_name)
      .def_prop_ro("is_placed", &accumulator::is_placed)
      .def_prop_ro("is_empty", &accumulator::is_empty)
      .def("share_words", &accumulator::share_words)
      .def("reset", &accumulator::reset)
      .def("add", &accumulator::add, any("x"), any("y"), any("where"), any("skip_nan"), any("axis"),
           any("by"), any("weights"))
      .def("add_squares", &accumulator::add_squares)
      .def("normalize", &accumulator::normalize)
      .def("counts", &accumulator::counts)
      .def("merge", &accumulator::merge)
      .def("round", &accumulator::round, any("operation"), any("dtype"), any("correction"))
      .def("count", &accumulator::count)
      .def("to_bytes", &accumulator::to_bytes);
}

}  // namespace warpfold::python
