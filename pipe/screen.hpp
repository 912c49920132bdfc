// The interface between the frontend and a driver. Every method is thread-safe.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "pipe/batch.hpp"
#include "pipe/caps.hpp"
#include "pipe/external.hpp"
#include "pipe/program.hpp"

namespace indium::pipe {

// A stream of batches, which run in the order of submission. Batches outlive their context.
class Context {
 public:
  virtual ~Context() = default;
  // Never calls the observer itself. The batch runs with no further call.
  virtual FencePoint submit(Batch batch) = 0;
};

// One device.
class Screen {
 public:
  virtual ~Screen() = default;
  virtual const Caps& caps() const = 0;
  virtual uint64_t timestamp() const = 0;  // Nanoseconds.
  // False once a failure has left the device unable to run anything.
  virtual bool is_available() const { return true; }

  virtual std::shared_ptr<Context> create_context() = 0;
  virtual std::shared_ptr<Resource> create_resource(const ResourceDesc& desc) = 0;
  // For an image in the resource that kernels only read. Null if they read it as plain memory.
  virtual std::shared_ptr<ImageView> create_image_view(
      const std::shared_ptr<Resource>& /*resource*/, abi::ImageKind /*kind*/,
      const abi::ImageDescriptor& /*image*/) {
    return nullptr;
  }
  // Compiles program->info.kernels[kernel], or finds it in the cache.
  virtual std::shared_ptr<Shader> create_shader(std::shared_ptr<const Program> program,
                                                size_t kernel) = 0;
  // A hint that create_shader will soon be called so. It returns at once.
  virtual void expect_shader(const std::shared_ptr<const Program>& /*program*/, size_t /*kernel*/) {
  }

  // As far as Caps allow these three. The resource is like one of Placement::Device.
  virtual std::shared_ptr<Resource> import_resource(const ExternalMemory& /*memory*/) {
    throw Error(Status::BadHandle, "the device cannot import memory");
  }
  virtual std::shared_ptr<Semaphore> import_semaphore(int /*descriptor*/) {
    throw Error(Status::BadHandle, "the device cannot import semaphores");
  }
  virtual std::shared_ptr<Semaphore> create_semaphore() {
    throw Error(Status::OutOfResources, "the device cannot export semaphores");
  }

  // A screen that runs on some of this one's compute units, and can use its resources and shaders.
  virtual std::shared_ptr<Screen> partition(uint32_t /*first_unit*/, uint32_t /*units*/) {
    throw Error(Status::OutOfResources, "the device cannot be partitioned");
  }
};

using Screens = std::vector<std::shared_ptr<Screen>>;

struct Driver {
  std::string_view name;
  // Starts no thread or process. Explains an absent device under INDIUM_DEBUG=drivers.
  Screens (*probe)();
};

}  // namespace indium::pipe
