#include "io/formats.hpp"

#include <algorithm>
#include <cstddef>

#include "io/failure.hpp"
#include "io/pickle.hpp"
#include "table/text.hpp"

namespace warpfold::cli {
namespace {

using namespace std::string_view_literals;

struct file_format {
  std::string_view extensions;  // Each starts with a dot.
  std::string_view magic;
  std::string_view advice;
  std::size_t magic_offset = 0;
  bool (*confirm)(std::string_view head) = nullptr;  // For a magic number that is too short to go by.
};

// PyTorch's files and workbooks are zip archives, so they come before that row.
constexpr file_format formats[] = {
    {".safetensors", "\0\0\0\0{\""sv,
     "a safetensors file; load a tensor from it and write that with numpy.save", 4},
    {".pt.pth.ckpt", "\x80\x02\x8a\x0a",
     "a PyTorch file; load a tensor from it and write that with numpy.save"},
    {".pkl.pickle", "\x80", "a pickle, which is never loaded; write the array with numpy.save", 0, is_pickle},
    {".gguf", "GGUF", "a GGUF file; load a tensor from it and write that with numpy.save"},
    {".mat", "MATLAB ", "a MATLAB file; read it with scipy.io.loadmat and write an array with numpy.save"},
    {".h5.hdf5", "\x89HDF", "an HDF5 file; read it with h5py and write an array with numpy.save"},
    {".nc", "CDF\x01", "a NetCDF file; read it with xarray and write an array with numpy.save"},
    {".parquet.pq", "PAR1", "a Parquet file; save it as CSV, or write a column with numpy.save"},
    {".arrow.feather", "ARROW1", "an Arrow file; save it as CSV, or write a column with numpy.save"},
    {".sqlite", "SQLite format 3", "an SQLite database; pipe in a query's result from sqlite3 -csv"},
    {".xls.xlsx.ods", "\xd0\xcf\x11\xe0", "an Excel workbook or the like; save it as CSV"},
    {".zip.npz", "PK\x03\x04",
     "a zip, .npz or .xlsx archive; unzip it and name a .npy file inside, or save it as CSV"},
    {".gz", "\x1f\x8b\x08", "compressed with gzip; pipe it in through zcat"},
    {".zst", "\x28\xb5\x2f\xfd", "compressed with zstd; pipe it in through zstdcat"},
    {".xz", "\xfd\x37zXZ", "compressed with xz; pipe it in through xzcat"},
    {".bz2", "1AY&SY", "compressed with bzip2; pipe it in through bzcat", 4},
    {".lz4", "\x04\x22\x4d\x18", "compressed with lz4; pipe it in through lz4cat"},
    {".tar", "ustar", "a tar archive; unpack it and name a file inside", 257},
};

constexpr std::string_view text_extensions = ".csv.tsv.txt.json.jsonl.ndjson.md.html.xml.yaml.yml";

bool has_extension(std::string_view name, std::string_view extensions) {
  const std::size_t dot = name.rfind('.');
  while (dot != std::string_view::npos && !extensions.empty()) {
    const std::string_view extension = extensions.substr(0, extensions.find('.', 1));
    if (table::same_word(name.substr(dot), extension)) return true;
    extensions.remove_prefix(extension.size());
  }
  return false;
}

}  // namespace

void refuse_foreign_format(std::string_view name, std::string_view head) {
  const bool text = table::looks_like_text(head);
  for (const file_format& format : formats) {
    const bool has_magic =
        head.substr(std::min(format.magic_offset, head.size())).starts_with(format.magic) &&
        (format.confirm == nullptr || format.confirm(head));
    const bool named = has_extension(name, format.extensions);
    // A table may start with a column PAR1, and matrices of text are often named .mat.
    if (text ? has_magic && named : has_magic || named) fail("{} is {}", name, format.advice);
  }
}

bool has_foreign_extension(std::string_view name) {
  return has_extension(name, text_extensions) || std::ranges::any_of(formats, [&](const file_format& each) {
           return has_extension(name, each.extensions);
         });
}

}  // namespace warpfold::cli
