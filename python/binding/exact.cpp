// The engine of warpfold.ExactSum: an accumulator whose words are an array of some framework.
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
    const destination made = arrays.make({ExactSum::word_count(type, kind)}, dtype::int64);
    words_ = made.array;
    device_ = made.view.device();
    arrays.run([&] { over(made.view, arrays).reset(); });
  }

  static accumulator from_bytes(nb::handle like, const nb::bytes& bytes) {
    const ExactSum stored = ExactSum::from_bytes(to_span(bytes));
    const accumulator loaded(like, stored.dtype(), stored.kind());
    const std::span<const std::byte> contents = to_span(bytes);
    loaded.wait_for([&](ExactSum sum) { sum.load(contents); });
    return loaded;
  }

  nb::object words() const { return words_; }
  std::string_view type_name() const { return name(type_); }
  std::string_view kind_name() const { return kind_names[static_cast<int>(kind_) - WF_EXACT_SUMS]; }
  std::string device_name() const { return name(device_); }

  void reset() const {
    const call arrays = begin();
    arrays.run([&] { over(arrays.first(), arrays).reset(); });
  }

  void add(nb::handle x, nb::handle y, nb::handle where, nb::handle skip_nan) const {
    if (!y.is_none() && kind_ != exact_kind::products)
      refuse(PyExc_ValueError, "y is given to an accumulator of {}; make one of kind 'products'",
             kind_name());
    call arrays = begin();
    const input_view values = borrow_terms(arrays, x, "x");
    const auto factors = y.is_none() ? std::nullopt : std::optional(borrow_terms(arrays, y, "y"));
    const add_options options = {.where = arrays.borrow_optional(where, "where"),
                                 .skip_nan = to_flag(skip_nan, "skip_nan")};
    arrays.run([&] {
      ExactSum sum = over(arrays.first(), arrays);
      factors ? sum.add(values, *factors, options) : sum.add(values, options);
    });
    // Finishing a result is what tells JAX to wait for our work.
    if (arrays.is_on_gpu()) arrays.finish({words_, arrays.first(), false});
  }

  void merge(const accumulator& other) const {
    if (other.device_ != device_) return merge(from_bytes(words_, other.to_bytes()));
    call arrays = begin();
    const output_view theirs = arrays.borrow(other.words_, "other");
    arrays.run([&] {
      ExactSum sum = over(arrays.first(), arrays);
      sum.merge(other.over(theirs, arrays));
      sum.normalize();
    });
  }

  nb::object round(std::string_view operation, nb::handle type, nb::handle correction) const {
    const reduction op = named(all_reductions, operation, "operation");
    const double removed = to_real(correction, "correction");
    call arrays = begin();
    const destination result = arrays.result(nb::none(), "out", extents(), type, result_dtype(op, type_));
    arrays.run([&] { over(arrays.first(), arrays).round(op, result.view, removed); });
    return arrays.finish(result);
  }

  std::int64_t count() const {
    std::int64_t values = 0;
    wait_for([&](const ExactSum& sum) { values = sum.count(); });
    return values;
  }

  nb::bytes to_bytes() const {
    std::vector<std::byte> stored;
    wait_for([&](const ExactSum& sum) { stored = sum.to_bytes(); });
    return nb::bytes(stored.data(), stored.size());
  }

 private:
  call begin() const { return {words_, own_role, nb::none(), access::write}; }

  // An empty list has no type of its own, though NumPy calls it float64.
  input_view borrow_terms(call& arrays, nb::handle array, const char* role) const {
    input_view terms = arrays.borrow(array, role);
    if (terms.size() > 0 || !framework::of(array).has_no_device()) return terms;
    return {terms.data(), type_, terms.shape(), terms.device()};
  }

  ExactSum over(const output_view& words, const call& arrays) const {
    if (words.dtype() != dtype::int64)
      throw error(status::unsupported_type, "words are no longer int64; restore them");
    const view typed(static_cast<std::int64_t*>(words.data()), words.shape(), words.strides(),
                     words.device());
    return {typed, type_, kind_, arrays.stream()};
  }

  template <class Work>
  void wait_for(const Work& work) const {
    const call arrays = begin();
    arrays.require_waiting("copying an accumulator", "do it outside the capture");
    arrays.run([&] { work(over(arrays.first(), arrays)); });
  }

  nb::object words_;
  device_id device_;
  dtype type_;
  exact_kind kind_;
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
      .def("reset", &accumulator::reset)
      .def("add", &accumulator::add, any("x"), any("y"), any("where"), any("skip_nan"))
      .def("merge", &accumulator::merge)
      .def("round", &accumulator::round, any("operation"), any("dtype"), any("correction"))
      .def("count", &accumulator::count)
      .def("to_bytes", &accumulator::to_bytes);
}

}  // namespace warpfold::python
