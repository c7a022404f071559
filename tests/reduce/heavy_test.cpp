// Arrays of gigabytes, on which a 32-bit index wraps.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "support/fixture.hpp"

namespace warpfold::test {
namespace {

WARPFOLD_SUITE(Heavy);
WARPFOLD_SUITE(HeavyScan);

constexpr int64_t two_32 = int64_t{1} << 32;
constexpr int64_t huge = two_32 + 4096;
constexpr int64_t piece = 1 << 24;

// On the CPU only the pages that are written take any memory.
class zeroed_memory {
 public:
  zeroed_memory(device_id device, std::size_t bytes) : device_(device) {
    if (device.kind == device_kind::cuda) {
      const auto owner = std::make_shared<buffer>(device, bytes);
      data_ = {owner, owner->data<char>()};
      write(0, array(dtype::uint8, dense({1})));
      repeat(1, bytes);
      return;
    }
    void* mapped =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    madvise(mapped, bytes, MADV_HUGEPAGE);
    data_ = {static_cast<char*>(mapped), [bytes](char* data) { munmap(data, bytes); }};
  }

  void write(int64_t index, const array& values) const {
    copy_bytes(device_, data_.get() + index * size_of(values.type()), device_id::cpu(), values.bytes().data(),
               values.bytes().size());
  }

  // Repeats the first `period` bytes until there are `bytes`.
  void repeat(std::size_t period, std::size_t bytes) const {
    for (std::size_t done = period; done < bytes; done *= 2)
      copy_bytes(device_, data_.get() + done, device_, data_.get(), std::min(done, bytes - done));
  }

  // For the bytes of an output that no one will read: on the CPU they come to share one piece of memory.
  void discard(int64_t begin, int64_t end) const {
    if (device_.kind != device_kind::cpu) return;
    const int file = memfd_create("discarded", 0);
    bool mapped = ftruncate(file, piece) == 0;
    for (int64_t at = begin; mapped && at < end; at += piece)
      mapped = mmap(data_.get() + at, piece, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE,
                    file, 0) != MAP_FAILED;
    close(file);
    if (!mapped) throw std::bad_alloc();
  }

  [[nodiscard]] output_view as(dtype type, const extents& shape) const {
    return {data_.get(), type, shape, device_};
  }

 private:
  device_id device_;
  std::shared_ptr<char> data_;
};

template <class Reducer>
std::vector<number> results(const Reducer& reducer, const input_view& input, dtype type,
                            const reduce_options& options) {
  array host(type, dense(result_shape(input.shape(), options)), poison);
  device_array output(input.device());
  reducer(input, output.upload(host), options);
  output.download(host);
  std::vector<number> values;
  for (const uint64_t bits : host.elements()) values.push_back(decode(type, bits));
  return values;
}

// A 1 near the start, a 2 past 2^31 and a 4 past 2^32.
zeroed_memory landmarks(device_id device, dtype type) {
  zeroed_memory memory(device, huge * size_of(type));
  memory.write(3, array_of(type, {1}));
  memory.write(two_32 / 2 + 5000, array_of(type, {2}));
  memory.write(two_32 + 77, array_of(type, {4}));
  return memory;
}

TEST_P(Heavy, MoreThanTwoToThe32Values) {
  const zeroed_memory memory = landmarks(device(), dtype::uint8);
  const input_view flat = memory.as(dtype::uint8, {huge});
  EXPECT_EQ(sum.as<uint64_t>(flat), 7);
  EXPECT_EQ(argmax.as<int64_t>(flat), two_32 + 77);
  EXPECT_EQ(mean.as<double>(flat), 7.0 / huge);
  EXPECT_EQ(count_nonzero.as<int64_t>(flat.slice(0, 77, huge, 1 << 20)), 1);
}

TEST_P(Heavy, MoreThanTwoToThe32Floats) {
  const zeroed_memory memory = landmarks(device(), dtype::bfloat16);
  EXPECT_EQ(sum.as<float>(memory.as(dtype::bfloat16, {huge})), 7);
}

TEST_P(Heavy, RowsColumnsAndSegmentsPastTwoToThe32) {
  const zeroed_memory memory = landmarks(device(), dtype::uint8);
  EXPECT_EQ(results(sum, memory.as(dtype::uint8, {2, huge / 2}), dtype::int64, {.axes = {1}}),
            (std::vector<number>{1, 6}));

  std::vector<number> columns(4096);
  columns[3] = 1;
  columns[5000 % 4096] = 2;
  columns[77] = 4;
  EXPECT_EQ(results(sum, memory.as(dtype::uint8, {huge / 4096, 4096}), dtype::int64, {.axes = {0}}), columns);

  device_array offsets(device());
  const reduce_options segments = {.offsets =
                                       offsets.upload(array_of(dtype::int64, {0, 10, two_32 + 100, huge}))};
  EXPECT_EQ(results(argmax, memory.as(dtype::uint8, {huge}), dtype::int64, segments),
            (std::vector<number>{3, two_32 + 67, 0}));
}

// A running float32 sum of ones stops at 2^24. The CPU gets one block broadcast, to stay quick.
TEST_P(Heavy, MeanOfFortyMillionOnes) {
  const extents shape = {10'000'000, 4, 15};
  const array block = filled(dtype::float32, dense({4, 15}), 1);
  const int64_t blocks = device().kind == device_kind::cuda ? shape[0] : 1;
  const zeroed_memory memory(device(), blocks * block.bytes().size());
  memory.write(0, block);
  memory.repeat(block.bytes().size(), blocks * block.bytes().size());
  const input_view ones = memory.as(dtype::float32, {blocks, 4, 15}).broadcast_to(shape);
  EXPECT_EQ(results(mean, ones, dtype::float32, {.axes = {0, 1}}), std::vector<number>(15, 1));
}

TEST_P(Heavy, MoreThanTwoToThe32Outputs) {
  if (device().kind == device_kind::cpu) GTEST_SKIP() << "the outputs would fill 4 GiB of real memory";
  const zeroed_memory input = landmarks(device(), dtype::uint8);
  const zeroed_memory output(device(), huge);
  max(input.as(dtype::uint8, {huge, 1}), output.as(dtype::uint8, {huge}), {.axes = {1}});
  EXPECT_EQ(sum.as<uint64_t>(output.as(dtype::uint8, {huge})), 7);
  EXPECT_EQ(argmax.as<int64_t>(output.as(dtype::uint8, {huge})), two_32 + 77);
}

// The bytes of `array` at these indices, as digits.
std::string digits_at(const input_view& array, std::initializer_list<int64_t> indices) {
  std::string digits;
  for (const int64_t index : indices)
    digits += std::to_string(sum.as<int64_t>(array.slice(0, index, index + 1)));
  return digits;
}

TEST_P(HeavyScan, MoreThanTwoToThe32Values) {
  const zeroed_memory input = landmarks(device(), dtype::uint8);
  const zeroed_memory output(device(), huge);
  output.discard(piece, two_32);
  const output_view flat = output.as(dtype::uint8, {huge});
  cumulative_sum(input.as(dtype::uint8, {huge}), flat);
  EXPECT_EQ(digits_at(flat, {2, 3, two_32 + 76, two_32 + 77, huge - 1}), "01377");
}

TEST_P(HeavyScan, RowsColumnsSegmentsAndCompactionsPastTwoToThe32) {
  if (device().kind == device_kind::cpu) GTEST_SKIP() << "each pass would take seconds";
  const zeroed_memory input = landmarks(device(), dtype::uint8);
  const zeroed_memory output(device(), huge);
  const auto scanned = [&](const extents& shape, const scan_options& options) {
    cumulative_sum(input.as(dtype::uint8, shape), output.as(dtype::uint8, shape), options);
    return digits_at(output.as(dtype::uint8, {huge}), {3, two_32 + 3, two_32 + 77, huge - 1});
  };
  device_array offsets(device());
  EXPECT_EQ(scanned({huge}, {.reverse = true}), "7440");
  EXPECT_EQ(scanned({2, huge / 2}, {.axis = 1}), "1266");
  EXPECT_EQ(scanned({huge / 4096, 4096}, {.axis = 0}), "1140");
  EXPECT_EQ(scanned({huge}, {.offsets = offsets.upload(array_of(dtype::int64, {0, 10, two_32 + 100, huge}))}),
            "1260");

  array cuts(dtype::int64, dense({8}));
  EXPECT_EQ(run_offsets(input.as(dtype::uint8, {huge}), offsets.upload(cuts)), 7);
  offsets.download(cuts);
  EXPECT_EQ(cuts.get(5), two_32 + 77);

  // Every byte from the first landmark on is now true.
  const zeroed_memory kept(device(), huge);
  cumulative_max(input.as(dtype::boolean, {huge}), output.as(dtype::boolean, {huge}));
  EXPECT_EQ(select(input.as(dtype::uint8, {huge}), output.as(dtype::boolean, {huge}),
                   kept.as(dtype::uint8, {huge})),
            huge - 3);
  EXPECT_EQ(digits_at(kept.as(dtype::uint8, {huge}), {0, two_32 + 73, two_32 + 74}), "104");
}

}  // namespace
}  // namespace warpfold::test
