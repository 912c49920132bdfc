#include "frontend/check/objects.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "frontend/check/report.hpp"
#include "util/text.hpp"

namespace indium::check {

using util::concat;

Object Object::of(const core::Allocation& allocation, bool is_freed) {
  const bool is_svm = allocation.type == core::Allocation::svm;
  const cl_bitfield flags = is_svm ? allocation.flags : 0;
  return {.kind = is_svm ? Kind::Svm : Kind::Usm,
          .start = allocation.address,
          .size = allocation.storage->size(),
          .is_read_only = (flags & CL_MEM_READ_ONLY) != 0,
          .is_write_only = (flags & CL_MEM_WRITE_ONLY) != 0,
          .is_freed = is_freed,
          .storage = (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0 ? nullptr : allocation.storage};
}

std::string Object::text() const {
  constexpr std::string_view nouns[] = {"memory",
                                        "a null pointer",
                                        "a buffer",
                                        "a sub-buffer",
                                        "an image",
                                        "an SVM allocation",
                                        "a USM allocation",
                                        "local memory",
                                        "private memory",
                                        "constant memory",
                                        "a program-scope variable"};
  const std::string named = concat(name.empty() ? "" : concat('\'', util::printable(name), "', "),
                                   nouns[static_cast<size_t>(kind)]);
  if (kind == Kind::Null) return named;
  if (kind != Kind::Image) return concat(named, " of ", counted(size, "byte"));
  return concat(named, " of ", texels[0], " x ", texels[1],
                texels[2] > 1 ? concat(" x ", texels[2]) : "", " texels");
}

Objects::Objects(std::span<const Object> arguments, uint64_t program_globals,
                 const core::AddressBook& addresses, const core::Device& device)
    : arguments_(arguments),
      program_globals_(program_globals),
      addresses_(addresses),
      device_(device) {}

void Objects::read_variables(const abi::Site& site) {
  using Variable = abi::CheckedVariable;
  constexpr Object::Kind kinds[] = {Object::Kind::Private, Object::Kind::Local,
                                    Object::Kind::Global, Object::Kind::Constant};
  const auto& table = table_entry<abi::SiteTable>(site, 0);
  const std::span listed(&table_entry<Variable>(site, table.variables), table.variable_count);
  variables_.clear();
  variables_.reserve(listed.size());
  for (const auto& [name, space, position, size, place] : listed) {
    const Object& object = variables_.emplace_back(Object{
        .kind = kinds[static_cast<size_t>(space)],
        .name = table_string(site, name),
        .start = place + (position == Variable::Position::InProgramGlobals ? program_globals_ : 0),
        .size = size,
        .is_read_only = space == Variable::Space::Constant});
    if (position != Variable::Position::Unknown) placed_variables_[object.start] = &object;
  }
}

const Object* Objects::numbered(const abi::Site& site, uint32_t number) {
  if (number < arguments_.size())
    return arguments_[number].kind != Object::Kind::Unknown ? &arguments_[number] : nullptr;
  if (number == abi::unknown_object) return nullptr;
  std::call_once(has_variables_, [&] { read_variables(site); });
  return &variables_[number - arguments_.size()];
}

const Object* Objects::around(const abi::Site& site, uint64_t place) {
  const Object* largest = nullptr;
  for (const Object& argument : arguments_)
    if (argument.holds(place, 1) && (largest == nullptr || argument.size > largest->size))
      largest = &argument;
  if (largest != nullptr) return largest;
  std::call_once(has_variables_, [&] { read_variables(site); });
  if (const auto next = placed_variables_.upper_bound(place); next != placed_variables_.begin())
    if (const Object* variable = std::prev(next)->second; variable->holds(place, 1))
      return variable;
  return allocation_around(place);
}

const Object* Objects::allocation_around(uint64_t address) {
  const std::lock_guard lock(mutex_);
  if (const auto next = allocations_.upper_bound(address); next != allocations_.begin())
    if (const Object& known = std::prev(next)->second; known.holds(address, 1)) return &known;
  const auto add = [&](Object object) {
    return &allocations_.emplace(object.start, std::move(object)).first->second;
  };
  const auto* pointer = reinterpret_cast<const void*>(address);
  if (const auto live = addresses_.find(pointer)) return add(Object::of(*live, false));
  if (const auto freed = addresses_.find_freed(pointer)) return add(Object::of(*freed, true));
  const std::shared_ptr<core::Storage> buffer = addresses_.find_buffer(device_, address);
  if (!buffer) return nullptr;
  return add({.kind = Object::Kind::Buffer,
              .start = buffer->resource(device_)->address(),
              .size = buffer->size(),
              .storage = buffer});
}

// Before Linux 5.14, and under an emulator that ignores advice, it can only tell whether the pages
// are mapped.
bool host_can_access(uint64_t address, uint64_t size, bool writes) {
  const uint64_t first = address & -static_cast<uint64_t>(getpagesize());
  auto* pages = reinterpret_cast<void*>(first);
  static const bool can_populate =
      madvise(nullptr, getpagesize(), MADV_POPULATE_READ) != 0 && errno == ENOMEM;
  if (!can_populate) return msync(pages, address - first + size, MS_ASYNC) == 0;
  return madvise(pages, address - first + size,
                 writes ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) == 0;
}

}  // namespace indium::check
