// The fake kernel beneath the real libdrm, with a device that has one ioctl: it submits a job.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>

#include "tests/sim/core/client.hpp"
#include "tests/support/catch.hpp"

namespace indium::sim {
namespace {

struct Request {
  uint32_t queue, syncobj;
  uint64_t point;
};

std::vector<uint64_t> points_run;
std::weak_ptr<Client> newest_client;

class ToyClient : public Client {
  void driver_ioctl(unsigned, void* argument) override {
    const Request request = *static_cast<Request*>(argument);
    const Job job{&queues_[request.queue], {}, [=] { points_run.push_back(request.point); }};
    syncobjs.at(request.syncobj)->attach(submit(job), request.point);
  }
  char queues_[2] = {};
};

int open_node() { return open("/dev/dri/renderD128", O_RDWR); }

template <typename Action>
int refusal_of(const Action& action) {
  try {
    action();
    return 0;
  } catch (const Refusal& refusal) {
    return refusal.code;
  }
}

TEST_CASE("libdrm finds the device") {
  drmDevicePtr found[2];
  REQUIRE(drmGetDevices2(DRM_DEVICE_GET_PCI_REVISION, found, 2) == 1);
  CHECK(std::string(found[0]->nodes[DRM_NODE_RENDER]) == "/dev/dri/renderD128");
  CHECK(found[0]->deviceinfo.pci->device_id == 0x5678);
  CHECK(found[0]->businfo.pci->bus == 7);
  drmFreeDevices(found, 1);
}

TEST_CASE("a client lives until its last descriptor is closed, and a mapping longer") {
  const int node = open_node(), copy = dup(node);
  close(node);
  REQUIRE(!newest_client.expired());
  const uint32_t handle = newest_client.lock()->buffers.add(std::make_shared<Buffer>(100));
  newest_client.lock()->buffers.at(handle)->poison();
  void* view = mmap(nullptr, page_size, PROT_READ, MAP_SHARED, copy,
                    newest_client.lock()->mmap_offset(handle));
  REQUIRE(view != MAP_FAILED);
  close(copy);
  CHECK(newest_client.expired());
  CHECK(*static_cast<uint32_t*>(view) == poison_word);
}

TEST_CASE("jobs run when they are awaited, the newest queue's first") {
  const int node = open_node();
  uint32_t timeline = 0;
  REQUIRE(drmSyncobjCreate(node, 0, &timeline) == 0);
  const auto wait = [&](uint64_t point, int64_t deadline) {
    return drmSyncobjTimelineWait(node, &timeline, &point, 1, deadline, 0, nullptr);
  };
  CHECK(wait(1, INT64_MAX) == -EINVAL);
  for (Request request : {Request{0, timeline, 1}, {0, timeline, 2}, {1, timeline, 3}})
    REQUIRE(drmCommandWrite(node, 0, &request, sizeof request) == 0);
  CHECK(wait(3, 0) == -ETIME);
  CHECK(points_run.empty());
  // A point of a timeline includes those before it.
  CHECK(wait(3, INT64_MAX) == 0);
  CHECK(points_run == std::vector<uint64_t>{3, 1, 2});
  uint64_t reached = 0;
  CHECK(drmSyncobjQuery(node, &timeline, &reached, 1) == 0);
  CHECK(reached == 3);
}

TEST_CASE("user memory must be whole, mapped, writable and anonymous") {
  const auto pages = [](int protection, int flags) {
    return reinterpret_cast<uint64_t>(
        mmap(nullptr, 2 * page_size, protection, flags | MAP_ANONYMOUS, -1, 0));
  };
  const auto refusal = [](uint64_t address) {
    return refusal_of([&] { Buffer(UserPages{address, 2 * page_size, false, true}); });
  };
  const uint64_t good = pages(PROT_READ | PROT_WRITE, MAP_PRIVATE);
  CHECK(refusal(good + 8) == EINVAL);
  CHECK(refusal(pages(PROT_READ, MAP_PRIVATE)) == EFAULT);
  CHECK(refusal(pages(PROT_READ | PROT_WRITE, MAP_SHARED)) == EPERM);
  const Buffer buffer(UserPages{good, 2 * page_size});
  CHECK(buffer.has_pages());
  munmap(buffer.data() + page_size, page_size);
  CHECK(!buffer.has_pages());
  CHECK(refusal(good) == EFAULT);
}

TEST_CASE("unmapping cuts a mapping in two") {
  const auto buffer = std::make_shared<Buffer>(3 * page_size);
  AddressSpace space;
  space.map({0x10000, 3 * page_size, buffer});
  CHECK(refusal_of([&] { space.map({0x12000, page_size, buffer}); }) == EINVAL);
  space.unmap(0x11000, page_size);
  CHECK(space.find(0x11000) == nullptr);
  CHECK(space.find(0x10fff)->host(0x10fff) == buffer->data() + 0xfff);
  CHECK(space.find(0x12004)->host(0x12004) == buffer->data() + 0x2004);
}

}  // namespace

std::optional<Device> describe_device(std::string_view) {
  return Device{"toy", 1, 0, 0x1234, 0x5678, 1, "0000:07:00.0", [] {
                  const auto client = std::make_shared<ToyClient>();
                  newest_client = client;
                  return client;
                }};
}

}  // namespace indium::sim
