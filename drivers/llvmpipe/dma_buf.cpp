#include "drivers/llvmpipe/dma_buf.hpp"

#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/vfs.h>

#include "pipe/error.hpp"
#include "util/file.hpp"

namespace indium::llvmpipe {
namespace {

[[noreturn]] void fail(pipe::Status status, const char* doing) {
  throw pipe::Error(status, doing + (": " + util::last_error()));
}

class DmaBuf final : public pipe::Resource {
 public:
  explicit DmaBuf(const pipe::ExternalMemory& memory)
      : size_(memory.size), access_(memory.is_read_only ? DMA_BUF_SYNC_READ : DMA_BUF_SYNC_RW) {
    struct statfs system {};
    if (fstatfs(memory.descriptor, &system) == 0 && system.f_type == DMA_BUF_MAGIC) {
      file_ = util::File::adopt(fcntl(memory.descriptor, F_DUPFD_CLOEXEC, 0));
      if (!file_) fail(pipe::Status::OutOfResources, "cannot keep the dma-buf");
    } else if (fcntl(memory.descriptor, F_GET_SEALS) < 0) {
      throw pipe::Error(pipe::Status::BadHandle, "the descriptor is no dma-buf");
    }
    data_ = mmap(nullptr, size_, memory.is_read_only ? PROT_READ : PROT_READ | PROT_WRITE,
                 MAP_SHARED, memory.descriptor, 0);
    if (data_ == MAP_FAILED)
      fail(errno == ENOMEM ? pipe::Status::OutOfMemory : pipe::Status::BadHandle,
           "cannot map the dma-buf");
  }
  ~DmaBuf() override { munmap(data_, size_); }

  uint64_t size() const override { return size_; }
  uint64_t address() const override { return reinterpret_cast<uint64_t>(data_); }
  std::byte* map() override { return static_cast<std::byte*>(data_); }
  void flush(uint64_t /*offset*/, uint64_t /*size*/) override {}
  void invalidate(uint64_t /*offset*/, uint64_t /*size*/) override {}

  // The kernel waits for devices that still use it, and makes the processor's caches agree.
  void hand_over(bool acquires) override {
    dma_buf_sync request{.flags = access_ | (acquires ? DMA_BUF_SYNC_START : DMA_BUF_SYNC_END)};
    while (file_ && ioctl(file_.descriptor(), DMA_BUF_IOCTL_SYNC, &request) != 0)
      if (errno != EINTR && errno != EAGAIN)
        fail(pipe::Status::OutOfResources, "cannot synchronise the dma-buf");
  }

 private:
  const uint64_t size_;
  const uint64_t access_;
  util::File file_;  // A memfd needs none.
  void* data_ = nullptr;
};

}  // namespace

std::shared_ptr<pipe::Resource> import_dma_buf(const pipe::ExternalMemory& memory) {
  return std::make_shared<DmaBuf>(memory);
}

}  // namespace indium::llvmpipe
