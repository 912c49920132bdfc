// The kinds of launch that a kernel has had, each with a place for code of its own. What is made
// for a kind, and when, is up to the driver.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>

#include "pipe/program.hpp"

namespace indium::common {

// A pointer that is set once and then read without a lock, which a fork could leave held.
template <typename T>
class SetOnce {
 public:
  SetOnce() = default;
  ~SetOnce() { delete get(); }
  SetOnce(const SetOnce&) = delete;
  SetOnce& operator=(const SetOnce&) = delete;

  T* get() const { return pointer_.load(std::memory_order_acquire); }
  // Gives the value that came first.
  T& set(std::unique_ptr<T> value) {
    T* earlier = nullptr;
    return pointer_.compare_exchange_strong(earlier, value.get()) ? *value.release() : *earlier;
  }

 private:
  std::atomic<T*> pointer_ = nullptr;
};

// What is unusual about a launch's memory, and needs more careful code.
struct MemoryTraits {
  bool large_objects = false;
  bool overlapping_arguments = false;

  bool operator==(const MemoryTraits&) const = default;
};

// What launches have in common, and so what their code may take for granted.
struct LaunchKind {
  // Adds the parts of a launch block that shape a kernel's code and seldom change.
  void learn_words(const abi::KernelInfo& info, const std::byte* block);
  // `shape` describes a launch, but for the words, which are in `block`.
  bool includes(const LaunchKind& shape, const std::byte* block) const;

  abi::Extent3 local_size{};  // Zeros for any.
  MemoryTraits memory_traits;
  bool zero_offsets = false;
  std::vector<abi::KnownWord> words;
};

// An Entry has a LaunchKind named `kind`. Thread-safe, and entries last as long as the cache.
template <typename Entry>
class VariantCache {
 public:
  // The entry for a launch, or null if there is no room for another. `prepare` gets a new entry
  // before any other thread does.
  template <typename Prepare>
  Entry* find(const abi::KernelInfo& info, const LaunchKind& shape, const std::byte* block,
              const Prepare& prepare) {
    for (SetOnce<Entry>& slot : entries_) {
      if (slot.get() == nullptr) {
        auto fresh = std::make_unique<Entry>();
        fresh->kind = shape;
        fresh->kind.learn_words(info, block);
        prepare(*fresh);
        slot.set(std::move(fresh));
      }
      if (slot.get()->kind.includes(shape, block)) return slot.get();
    }
    return nullptr;
  }

 private:
  std::array<SetOnce<Entry>, 48> entries_;
};

enum class Specializing : uint8_t { WhenHot, Always, Never };
// `setting` is the value of the driver's environment variable.
Specializing specializing_for(const pipe::Program& program, std::string_view setting);

// Sets `requested` and runs `compile` on a thread of its own, unless it is set already. The process
// has one such compile at a time, so that they take little from it. A caller that finds another
// under way leaves `requested` alone, and tries again later.
using ThreadStarter = bool (*)(const char* name, std::function<void()> body);
void compile_in_background(std::atomic<bool>& requested, ThreadStarter start,
                           std::function<void()> compile);

}  // namespace indium::common
