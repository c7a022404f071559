// The bytes of .npy files, made without the code under test. Assumes a little-endian machine.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace warpfold::cli::test {

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

inline std::string dict(const std::string& descr, const std::string& shape, bool fortran_order = false) {
  return "{'descr': '" + descr + "', 'fortran_order': " + (fortran_order ? "True" : "False") +
         ", 'shape': " + shape + ", }";
}

// The data starts `misalignment` bytes past a multiple of 64.
inline std::string npy(std::string header, const std::string& data = "", char version = 1,
                       std::size_t misalignment = 0) {
  const std::size_t length_bytes = version == 1 ? 2 : 4;
  while ((8 + length_bytes + header.size() + 1) % 64 != misalignment) header += ' ';
  header += '\n';
  const std::string length = bytes_of<std::size_t>({header.size()}).substr(0, length_bytes);
  return std::string("\x93NUMPY") + version + '\0' + length + header + data;
}

template <class T>
std::string npy(const std::string& descr, const std::string& shape, const std::vector<T>& values) {
  return npy(dict(descr, shape), bytes_of(values));
}

}  // namespace warpfold::cli::test
