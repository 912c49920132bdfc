#include "frontend/api/entry.hpp"

#include <algorithm>
#include <cstring>

#include "util/text.hpp"

namespace indium::api {
namespace {

// The words of a property, with its name. The value of some is a list that ends in 0.
size_t length_of(const cl_properties* property) {
  if (property[0] != CL_MEM_DEVICE_HANDLE_LIST_KHR &&
      property[0] != CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR &&
      property[0] != CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR)
    return 2;
  size_t length = 2;
  while (property[length - 1] != 0) ++length;
  return length;
}

const cl_properties* find(const Properties& properties, cl_properties name) {
  for (size_t i = 0; i + 1 < properties.size(); i += length_of(&properties[i]))
    if (properties[i] == name) return &properties[i];
  return nullptr;
}

}  // namespace

Device& unwrap_device_of(const Context& context, cl_device_id handle) {
  Device& device = unwrap<Device>(handle);
  require(context.has(device), CL_INVALID_DEVICE, "the device is not in the context");
  return device;
}

void* Reply::reserve(size_t size) const {
  require(!out_ || capacity_ >= size, CL_INVALID_VALUE, "param_value_size is too small");
  if (size_out_) *size_out_ = size;
  return out_;
}

void Reply::bytes(util::ByteView answer) const {
  void* out = reserve(answer.size());
  if (out && !answer.empty()) std::memcpy(out, answer.data(), answer.size());
}

void Reply::text(std::string_view answer) const {
  if (auto* out = static_cast<char*>(reserve(answer.size() + 1)))
    *std::ranges::copy(answer, out).out = '\0';
}

void Reply::handles(const Devices& devices) const {
  if (auto* out = static_cast<cl_device_id*>(reserve(devices.size() * sizeof(cl_device_id))))
    for (const std::shared_ptr<Device>& device : devices) *out++ = device->handle();
}

void Reply::unknown(cl_uint name) {
  throw Error(CL_INVALID_VALUE, util::concat("unknown param_name ", name));
}

Properties checked_properties(const cl_properties* list, std::initializer_list<cl_properties> names,
                              cl_int error) {
  Properties properties;
  if (!list) return properties;
  for (; list[0] != 0; list += length_of(list)) {
    if (std::ranges::count(names, list[0]) == 0)
      throw Error(error, util::concat("unknown property ", list[0]));
    require(!find_property(properties, list[0]), error, "a property is given twice");
    properties.insert(properties.end(), list, list + length_of(list));
  }
  properties.push_back(0);
  return properties;
}

std::optional<cl_properties> find_property(const Properties& properties, cl_properties name) {
  const cl_properties* property = find(properties, name);
  return property ? std::optional(property[1]) : std::nullopt;
}

std::optional<std::span<const cl_properties>> find_list(const Properties& properties,
                                                        cl_properties name) {
  const cl_properties* property = find(properties, name);
  return property ? std::optional(std::span(property + 1, length_of(property) - 2)) : std::nullopt;
}

}  // namespace indium::api
