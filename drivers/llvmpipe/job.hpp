// A command as the pool sees it.
#pragma once

#include <cstdint>
#include <memory>

#include "drivers/llvmpipe/memory.hpp"
#include "pipe/batch.hpp"

namespace indium::llvmpipe {

constexpr uint64_t unknown_duration = UINT64_MAX;

// A row of units of work. Neighbouring units touch neighbouring memory.
class Job {
 public:
  virtual ~Job() = default;
  // Several threads may call this at once. Throws pipe::Error.
  virtual void run(uint64_t first_unit, uint64_t count, Scratch& scratch) = 0;
  // Called once every unit has run, with the time that all threads spent together.
  virtual void finished(uint64_t /*busy_ns*/) {}

  uint64_t units = 1;
  uint64_t expected_ns = unknown_duration;  // On one thread. Only a guess.
  uint64_t stack_size = 0;
  // A unit may wait for an earlier one, or for any if there are no more units than threads.
  bool units_wait = false;
};

// A job refers to its command, which must outlive it.
std::unique_ptr<Job> make_job(const pipe::Copy& copy);
std::unique_ptr<Job> make_job(const pipe::Fill& fill);
std::unique_ptr<Job> make_job(const pipe::Launch& launch);

}  // namespace indium::llvmpipe
