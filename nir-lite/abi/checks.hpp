// What a checked kernel and the host agree on. docs/checking.md describes the checks.
#pragma once

#include <cstdint>

namespace indium::abi {

enum Check : uint32_t {
  CheckBounds = 1 << 0,
  CheckRaces = 1 << 1,
  CheckBarriers = 1 << 2,
  CheckUninitialized = 1 << 3,
  CheckArithmetic = 1 << 4,
  CheckApi = 1 << 5,
  AllChecks = (1 << 6) - 1,
};

// With these a kernel names a work-item by its group's number, shifted left by CheckFields::
// group_shift, and its linear ID there. Otherwise it gives the linear global ID, which leaves a
// driver free to cut the grid as it likes.
constexpr uint32_t checks_of_groups = CheckRaces | CheckBarriers;

// A place is a byte of any memory: a host address, or one of these plus an offset.
constexpr uint64_t local_origin = uint64_t{1} << 60;
constexpr uint64_t private_origin = uint64_t{2} << 60;
constexpr bool is_near(uint64_t place, uint64_t origin) {
  return (place - origin + (uint64_t{1} << 58)) >> 59 == 0;
}

// Objects are numbered: the kernel's arguments, and then the CheckedVariables.
constexpr uint32_t unknown_object = UINT32_MAX;  // The pointer came from memory or an integer.

// Counts what a work-item has passed that orders its accesses to local or to global memory. Each
// field stays at its largest value, which orders everything.
struct Clock {
  struct Field {
    unsigned shift;
    unsigned bits;

    constexpr uint64_t largest() const { return (uint64_t{1} << bits) - 1; }
    constexpr uint64_t of(uint64_t clock) const { return clock >> shift & largest(); }
  };
  static constexpr Field barriers{22, 20};
  static constexpr Field sub_group_barriers{10, 12};  // Since the last of the group's.
  static constexpr Field fences{0, 10};               // Barriers and ordered atomics too.
};

// A point in a kernel at which it calls the host, with the three words that it passes. A pair of
// 32-bit numbers is one word, with the first in the low half.
enum class SiteKind : uint8_t {
  // (object, size), start, offset: an access that is bad. If the object is unknown it may be good,
  // and is made if the answer is not 0. `start` is the place that the pointer was derived from.
  Doubt,
  Index,          // index, length: beyond an array that is part of an object.
  Texel,          // (object, x), (y, z): outside an image.
  Access,         // (size, digest of what is written), place, clock: a good one.
  Atomic,         // place, local clock, global clock: before it writes, or after it has read.
  Barrier,        // a digest of what all must pass alike
  End,            // Of a work-item, in a kernel with barriers.
  UnawaitedCopy,  // The work-item ends with an asynchronous copy under way.
  UnsetBranch,
  UnsetAddress,
  UnsetStore,
  UnsetPrint,
  ZeroDivisor,
  DivisionOverflow,
  Unchecked,  // The kernel is too large to have checks.
};

// The structures below lie in one table in the kernel's code. They name each other, and strings
// that end in a zero, by their offsets in it; 0 stands for none.
struct Site {
  enum Flag : uint8_t {
    Plain = 0,
    Writes = 1 << 0,
    IsAtomic = 1 << 1,
    IsAsynchronous = 1 << 2,
    OfSubGroup = 1 << 3,  // Of an end: the kernel has barriers of sub-groups.
  };

  uint32_t offset;  // Its own.
  uint32_t location;
  uint32_t variable;  // The name of the one that an unset value was read from.
  SiteKind kind;
  uint8_t flags;
  uint16_t align;
};

struct Location {
  uint32_t file;
  uint32_t line;
  uint32_t column;
  uint32_t source;  // The text of that line.
  uint32_t function;
  uint32_t caller;  // A Location.
};

struct CheckedVariable {
  enum class Space : uint16_t { Private, Local, Global, Constant };
  // What `place` is, which is needed only where a pointer of an unknown object may lead.
  enum class Position : uint16_t { Unknown, Place, InProgramGlobals };

  uint32_t name;
  Space space;
  Position position;
  uint64_t size;
  uint64_t place;
};

constexpr uint64_t largest_site_table = sizeof(Site) << 20;

// The table starts with this.
struct SiteTable {
  uint32_t variables;
  uint32_t variable_count;
  uint32_t sub_group_size;
  uint32_t padding;
};

// Any number of threads may use it, but a group stays on one.
struct CheckSink {
  uint64_t (*serve)(CheckSink* self, const Site* site, uint64_t item, uint64_t first,
                    uint64_t second, uint64_t third);
};

// It follows the launch block, and is followed by a CheckedArgument for each of the kernel's.
struct CheckFields {
  uint64_t sink;
  uint64_t group_shift;
  // Where in local memory a second copy starts, whose bits are set once the first's are.
  uint64_t local_shadow;
  uint64_t reports_all_accesses;  // Also those that could not race by the kernel's code alone.
};

// Bytes of the pointer's object: those before it, and those from the start that the kernel may use.
struct CheckedArgument {
  uint64_t before;
  uint64_t readable;
  uint64_t writable;
};

}  // namespace indium::abi
