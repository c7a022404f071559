#include "binding/streams.hpp"

#include <atomic>
#include <mutex>
#include <vector>

#include "binding/interpreter.hpp"

namespace warpfold::python {
namespace {

wf_device gpu(std::int32_t index) { return {WF_CUDA, index}; }

// References that their streams have finished with. CUDA's thread must not wait for the GIL, whose holder may
// be waiting for that very stream, so it leaves them here and asks the main thread to drop them.
class release_queue {
 public:
  // Never destroyed, since CUDA may call back while the process exits.
  static release_queue& instance() {
    static auto* const queue = new release_queue;
    return *queue;
  }

  void push(PyObject* reference) {
    const std::scoped_lock lock(mutex_);
    references_.push_back(reference);
    has_references_ = true;
    if (may_wake_ && !is_wake_pending_) is_wake_pending_ = Py_AddPendingCall(on_wake, this) == 0;
  }

  void drain() {
    if (!has_references_) return;
    std::vector<PyObject*> taken;
    {
      const std::scoped_lock lock(mutex_);
      taken.swap(references_);
      has_references_ = false;
    }
    for (PyObject* const reference : taken) drop(reference);
  }

  void stop_waking() {
    const std::scoped_lock lock(mutex_);
    may_wake_ = false;
  }

 private:
  static int on_wake(void* self) {
    auto& queue = *static_cast<release_queue*>(self);
    {
      const std::scoped_lock lock(queue.mutex_);
      queue.is_wake_pending_ = false;
    }
    queue.drain();
    return 0;
  }

  std::mutex mutex_;
  std::vector<PyObject*> references_;
  std::atomic<bool> has_references_ = false;
  bool may_wake_ = true;
  bool is_wake_pending_ = false;
};

}  // namespace

bool cuda_stream::is_capturing() const {
  std::int32_t answer = 0;
  detail::check(wf_stream_is_capturing(gpu(device), handle, &answer));
  return answer != 0;
}

// Queueing on a stream releases the GIL, since it blocks when the stream's queue is full.
event::event(cuda_stream stream) : device_(stream.device) {
  const without_gil unlocked;
  detail::check(wf_stream_record_event(gpu(device_), stream.handle, &handle_));
}

event::~event() { wf_destroy_event(gpu(device_), handle_); }

void event::precede(cuda_stream stream) const {
  const without_gil unlocked;
  detail::check(wf_stream_wait_event(gpu(stream.device), stream.handle, handle_));
}

void order_streams(cuda_stream first, cuda_stream then) {
  if (!then.is_capturing() || first.is_capturing()) event(first).precede(then);
}

relaxed_capture_mode::relaxed_capture_mode(std::int32_t device) : device_(device) {
  detail::check(wf_exchange_capture_mode(gpu(device_), &other_mode_));
}

relaxed_capture_mode::~relaxed_capture_mode() { wf_exchange_capture_mode(gpu(device_), &other_mode_); }

void keep_alive(cuda_stream stream, nb::handle arrays) {
  const auto on_done = [](void* reference) {
    release_queue::instance().push(static_cast<PyObject*>(reference));
  };
  nb::object reference = nb::borrow(arrays);
  {
    const without_gil unlocked;
    detail::check(wf_stream_call_when_done(gpu(stream.device), stream.handle, on_done, reference.ptr()));
  }
  reference.release();
}

void release_finished_arrays() { release_queue::instance().drain(); }

void stop_waking_main_thread() { release_queue::instance().stop_waking(); }

}  // namespace warpfold::python
