#include "frontend/api/entry.hpp"

#include <algorithm>
#include <cstring>

#include "util/text.hpp"

namespace indium::api {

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
  for (; list[0] != 0; list += 2) {
    if (std::ranges::count(names, list[0]) == 0)
      throw Error(error, util::concat("unknown property ", list[0]));
    require(!find_property(properties, list[0]), error, "a property is given twice");
    properties.push_back(list[0]);
    properties.push_back(list[1]);
  }
  properties.push_back(0);
  return properties;
}

std::optional<cl_properties> find_property(const Properties& properties, cl_properties name) {
  for (size_t i = 0; i + 1 < properties.size(); i += 2)
    if (properties[i] == name) return properties[i + 1];
  return std::nullopt;
}

}  // namespace indium::api
