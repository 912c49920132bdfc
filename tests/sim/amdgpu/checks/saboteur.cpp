#include "tests/sim/amdgpu/checks/saboteur.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <stdexcept>

namespace indium::test {
namespace {

constexpr uint32_t lone_nop = 0xffff1000, pgm_lo = 0xb830, pgm_hi = 0xb834;
constexpr uint64_t address_mask = (uint64_t{1} << 48) - 1;

size_t wanted_dispatches;
void (*chosen_damage)(Submission&);
std::mutex mappings_lock;
std::map<uint64_t, drm_amdgpu_gem_va, std::greater<>> mappings;

int next_ioctl(int file, unsigned long request, void* argument) {
  static const auto next = reinterpret_cast<decltype(&next_ioctl)>(dlsym(RTLD_NEXT, "ioctl"));
  return next(file, request, argument);
}

drm_amdgpu_gem_va mapping_at(uint64_t address) {
  const std::lock_guard held(mappings_lock);
  return mappings.lower_bound(address & address_mask)->second;
}

uint32_t* words_at(int node, const drm_amdgpu_gem_va& mapping, uint64_t address) {
  drm_amdgpu_gem_mmap request{.in = {.handle = mapping.handle}};
  next_ioctl(node, DRM_IOCTL_AMDGPU_GEM_MMAP, &request);
  void* view = mmap(nullptr, mapping.map_size, PROT_READ | PROT_WRITE, MAP_SHARED, node,
                    request.out.addr_ptr);
  if (view == MAP_FAILED) throw std::runtime_error("the saboteur cannot map a buffer");
  return static_cast<uint32_t*>(view) + (address - mapping.va_address) / 4;
}

template <typename T>
T& chunk_of(const drm_amdgpu_cs_in& in, uint32_t id) {
  for (auto* chunk : std::span(reinterpret_cast<drm_amdgpu_cs_chunk**>(in.chunks), in.num_chunks))
    if (chunk->chunk_id == id) return *reinterpret_cast<T*>(chunk->chunk_data);
  throw std::runtime_error("the submission lacks a chunk");
}

int submit(int node, unsigned long request, drm_amdgpu_cs& arguments) {
  Submission submission(node, chunk_of<drm_amdgpu_cs_chunk_ib>(arguments.in, AMDGPU_CHUNK_ID_IB),
                        chunk_of<drm_amdgpu_bo_list_in>(arguments.in, AMDGPU_CHUNK_ID_BO_HANDLES));
  if (submission.packets(DISPATCH_DIRECT).size() == wanted_dispatches) chosen_damage(submission);
  const int result = next_ioctl(node, request, &arguments);
  if (submission.afterwards) submission.afterwards();
  return result;
}

}  // namespace

Submission::Submission(int node, drm_amdgpu_cs_chunk_ib& commands, drm_amdgpu_bo_list_in& list)
    : commands(commands),
      node_(node),
      words_(words_at(node, mapping_at(commands.va_start), commands.va_start),
             commands.ib_bytes / 4),
      list_(list) {
  const auto* first = reinterpret_cast<const drm_amdgpu_bo_list_entry*>(list.bo_info_ptr);
  entries_.assign(first, first + list.bo_number);
}

std::vector<Packet> Submission::packets(Opcode opcode) const {
  std::vector<Packet> found;
  for (Packet rest = words_; !rest.empty();) {
    const size_t length = rest[0] == lone_nop ? 1 : (rest[0] >> 16 & 0x3fff) + 2;
    if ((rest[0] >> 8 & 0xff) == opcode) found.push_back(rest.first(length));
    rest = rest.subspan(length);
  }
  return found;
}

std::vector<uint32_t*> Submission::values(uint32_t address) const {
  std::vector<uint32_t*> found;
  for (Packet packet : packets(SET_SH_REG))
    if (const uint32_t index = (address - 0xb000) / 4 - packet[1]; index < packet.size() - 2)
      found.push_back(&packet[index + 2]);
  return found;
}

void Submission::drop(Packet packet) { std::ranges::fill(packet, lone_nop); }

void Submission::update_list() {
  list_.bo_info_ptr = reinterpret_cast<uint64_t>(entries_.data());
  list_.bo_number = entries_.size();
}

void Submission::unlist(uint64_t address) {
  const uint32_t handle = mapping_at(address).handle;
  std::erase_if(entries_, [&](const auto& entry) { return entry.bo_handle == handle; });
  update_list();
}

void Submission::unmap(uint64_t address) const {
  drm_amdgpu_gem_va request = mapping_at(address);
  request.operation = AMDGPU_VA_OP_UNMAP;
  next_ioctl(node_, DRM_IOCTL_AMDGPU_GEM_VA, &request);
}

void Submission::replace_code(const std::vector<uint32_t>& code, uint32_t offset) {
  constexpr uint64_t address = 0x12340000, size = 4096;
  drm_amdgpu_gem_create buffer{.in = {.bo_size = size, .domains = AMDGPU_GEM_DOMAIN_GTT}};
  next_ioctl(node_, DRM_IOCTL_AMDGPU_GEM_CREATE, &buffer);
  drm_amdgpu_gem_va mapping{.handle = buffer.out.handle,
                            .operation = AMDGPU_VA_OP_MAP,
                            .flags = AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_EXECUTABLE,
                            .va_address = address,
                            .map_size = size};
  next_ioctl(node_, DRM_IOCTL_AMDGPU_GEM_VA, &mapping);
  std::ranges::copy(code, words_at(node_, mapping, address + offset));
  entries_.push_back({buffer.out.handle});
  update_list();
  for (uint32_t* value : values(pgm_lo)) *value = (address + offset) >> 8;
  for (uint32_t* value : values(pgm_hi)) *value = 0;
}

void sabotage(size_t dispatches, void (*damage)(Submission&)) {
  wanted_dispatches = dispatches;
  chosen_damage = damage;
}

extern "C" [[gnu::visibility("default")]] int intercept(int, unsigned long, void*) asm("ioctl");

int intercept(int file, unsigned long request, void* argument) {
  if (_IOC_TYPE(request) == DRM_IOCTL_BASE && chosen_damage != nullptr) {
    if (_IOC_NR(request) == DRM_COMMAND_BASE + DRM_AMDGPU_CS)
      return submit(file, request, *static_cast<drm_amdgpu_cs*>(argument));
    if (_IOC_NR(request) == DRM_COMMAND_BASE + DRM_AMDGPU_GEM_VA) {
      const auto& change = *static_cast<drm_amdgpu_gem_va*>(argument);
      const std::lock_guard held(mappings_lock);
      if (change.operation == AMDGPU_VA_OP_MAP)
        mappings[change.va_address & address_mask] = change;
      else
        mappings.erase(change.va_address & address_mask);
    }
  }
  return next_ioctl(file, request, argument);
}

}  // namespace indium::test
