// The state of a warpfold.ExactSum: an accumulator whose words are an array of some framework. ExactSum's
// lock keeps two threads from using one at once.
#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "arguments.hpp"
#include "call.hpp"
#include "operations.hpp"

namespace warpfold::python {
namespace {

constexpr const char* own_role = "the accumulator";
constexpr std::array<std::string_view, 3> kind_names = {"sums", "products", "moments"};

exact_kind to_kind(nb::handle value) {
  std::string_view text;
  if (nb::try_cast(value, text)) {
    for (std::size_t row = 0; row < kind_names.size(); ++row) {
      if (kind_names[row] == text) return static_cast<exact_kind>(WF_EXACT_SUMS + row);
    }
  }
  refuse(PyExc_ValueError, "kind is {!r}; use 'sums', 'products' or 'moments'", value);
}

std::span<const std::byte> to_span(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

class accumulator {
 public:
  // An empty one, with words of the framework and device of `like`.
  accumulator(nb::handle like, dtype type, exact_kind kind) : type_(type), kind_(kind) {
    call arrays(like, "x", nb::none());
    const destination made = arrays.add_new({ExactSum::word_count(type, kind)}, dtype::int64);
    words_ = made.array;
    device_ = made.view.device();
    shared_.allocation_stream = arrays.stream();
    arrays.serialize(words_, shared_);
    arrays.run([&] { exact_sum(made.view, arrays).reset(); });
  }

  static accumulator from_bytes(nb::handle like, const nb::bytes& bytes) {
    const std::span<const std::byte> contents = to_span(bytes);
    const ExactSum stored = ExactSum::from_bytes(contents);
    accumulator loaded(like, stored.dtype(), stored.kind());
    loaded.run_and_wait(access::write, [&](ExactSum sum) { sum.load(contents); });
    loaded.is_empty_ = false;
    return loaded;
  }

  nb::object words() const { return words_; }
  std::string_view type_name() const { return name(type_); }
  std::string_view kind_name() const { return kind_names[static_cast<int>(kind_) - WF_EXACT_SUMS]; }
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

  void add(nb::handle x, nb::handle y, nb::handle where, nb::handle skip_nan) {
    if (!y.is_none() && kind_ != exact_kind::products)
      refuse(PyExc_ValueError, "y is given to an accumulator of {}; make one of kind 'products'",
             kind_name());
    call arrays(words_, own_role, nb::none(), access::write);
    const input_view values = add_terms(arrays, x, "x");
    const auto factors = y.is_none() ? std::nullopt : std::optional(add_terms(arrays, y, "y"));
    add_options options = {.where = arrays.add_optional(where, "where"),
                           .skip_nan = to_flag(skip_nan, "skip_nan")};
    arrays.serialize(words_, shared_);
    arrays.run(options, [&] {
      ExactSum sum = exact_sum(arrays.first(), arrays);
      factors ? sum.add(values, *factors, options) : sum.add(values, options);
      if (options.dry_run == nullptr) note_update(true);
    });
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
    const destination result = arrays.add_result(nb::none(), "out", extents(), type, result_dtype(op, type_));
    arrays.serialize(words_, shared_);
    arrays.run([&] { exact_sum(arrays.first(), arrays).round(op, result.view, removed); });
    return arrays.finish(result);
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
    return {typed, type_, kind_, arrays.stream()};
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
      sum.add(input_view(nullptr, type_, {0}, device_));  // Adding no values normalises, with no workspace.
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
  bool is_placed_ = false;
  bool is_empty_ = true;
};

}  // namespace

void define_accumulator(nb::module_& module) {
  nb::class_<accumulator>(module, "Accumulator")
      .def_static(
          "empty",
          [](nb::handle like, std::string_view type, nb::handle kind) {
            return accumulator(like, named(all_dtypes, type, "dtype"), to_kind(kind));
          },
          any("like"), any("dtype"), any("kind"))
      .def_static("from_bytes", accumulator::from_bytes, any("like"), nb::arg("stored"))
      .def_prop_ro("words", &accumulator::words)
      .def_prop_ro("dtype", &accumulator::type_name)
      .def_prop_ro("kind", &accumulator::kind_name)
      .def_prop_ro("device", &accumulator::device_name)
      .def_prop_ro("is_placed", &accumulator::is_placed)
      .def_prop_ro("is_empty", &accumulator::is_empty)
      .def("share_words", &accumulator::share_words)
      .def("reset", &accumulator::reset)
      .def("add", &accumulator::add, any("x"), any("y"), any("where"), any("skip_nan"))
      .def("merge", &accumulator::merge)
      .def("round", &accumulator::round, any("operation"), any("dtype"), any("correction"))
      .def("count", &accumulator::count)
      .def("to_bytes", &accumulator::to_bytes);
}

}  // namespace warpfold::python
