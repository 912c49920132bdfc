#pragma once

#include "frontend/core/storage.hpp"
#include "pipe/batch.hpp"
#include "pipe/program.hpp"

namespace indium::check {
class LaunchChecker;
struct LaunchPlan;
struct Touch;
}  // namespace indium::check

namespace indium::core {

class Printer;
class PrintfBuffers;

// Bytes that a command reads or writes.
struct Place {
  static Place on_host(const void* pointer, Box box);

  std::shared_ptr<Storage> storage;  // Keeps its memory object alive. Null for host addresses.
  Box box;
};

bool overlap(const Place& a, const Place& b);

// Work for one device, with everything that it needs captured. A queue runs it once; a command
// buffer keeps it and enqueues copies.
class Command {
 public:
  explicit Command(cl_command_type type = CL_COMMAND_MARKER) : type_(type) {}

  static Command copy(cl_command_type type, const Device& device, Place destination, Place source);
  static Command fill(cl_command_type type, const Device& device, Place destination,
                      util::ByteView pattern);

  cl_command_type type() const { return type_; }
  bool prints() const { return !printing_steps_.empty(); }

  // For checks and profiles. The first two are empty and 0 unless it is one launch.
  std::string_view kernel_name() const;
  uint64_t work_items() const;
  uint64_t bytes_moved() const;
  bool has_steps() const { return !steps_.empty(); }

  template <typename Step>
  void add_step(Step step) {
    steps_.emplace_back(std::move(step));
  }
  // For a kernel that calls printf; `hidden_offset` is that of its launch block.
  void add_printing_step(pipe::Launch launch, uint32_t hidden_offset,
                         std::shared_ptr<const pipe::Program> program);
  // Of the launch that was added last. `plan` is null unless that is checked.
  void describe_launch(const abi::KernelInfo& kernel,
                       std::shared_ptr<const check::LaunchPlan> plan);
  void use_on_device(Place place, Access access);
  void use_on_host(Place place, Access access);
  // For the `api` check: unlike a launch's uses, it touches just these bytes.
  void touch(const Place& place, bool writes);
  void append(const Command& other);

  // Application code that runs after the steps, before the command counts as complete.
  std::function<void()> epilogue;

  // The stages of one run, in order.
  std::vector<pipe::Command> take_steps(const Device& device, PrintfBuffers& printf_buffers,
                                        bool keeps_footprints);
  void begin(const Device& device) const;
  // Returns what it has touched, as far as that is known.
  std::vector<check::Touch> end() const;

 private:
  struct Use {
    // What the device wrote is only there to fetch once its earlier work has ended.
    bool waits_for_device() const { return on_host && access != Access::Overwrite; }

    Place place;
    Access access;
    bool on_host;
  };
  struct PrintingStep {
    size_t step;
    uint32_t hidden_offset;
    std::shared_ptr<const pipe::Program> program;
    std::shared_ptr<Printer> printer;
  };
  struct CheckedStep {
    size_t step;
    std::shared_ptr<const check::LaunchPlan> plan;
    std::shared_ptr<check::LaunchChecker> checker;
  };

  cl_command_type type_;
  const abi::KernelInfo* kernel_ = nullptr;
  std::vector<pipe::Command> steps_;
  std::vector<Use> uses_;
  std::vector<PrintingStep> printing_steps_;
  std::vector<CheckedStep> checked_steps_;
  std::vector<std::pair<Place, bool>> touched_;
};

}  // namespace indium::core
