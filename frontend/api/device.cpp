// Sub-devices and timers.
#include <algorithm>

#include "frontend/api/entry.hpp"
#include "util/thread.hpp"

namespace indium::api {
namespace {

struct Partition {
  PartitionType type;
  std::vector<uint32_t> counts;  // Of compute units.
};

Partition checked_equal_partition(const cl_device_partition_property* list, uint32_t units) {
  require(list[1] > 0 && list[2] == 0, CL_INVALID_VALUE, "expected one positive count");
  require(list[1] <= units, CL_INVALID_DEVICE_PARTITION_COUNT,
          "the device has fewer compute units");
  require(list[1] < units, CL_DEVICE_PARTITION_FAILED, "the one part would be the whole device");
  return {{list, list + 3}, std::vector<uint32_t>(units / list[1], list[1])};
}

Partition checked_partition_by_counts(const cl_device_partition_property* list, uint32_t units) {
  Partition partition{.type = {list[0]}};
  for (++list; *list != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END; ++list) {
    require(*list > 0 && *list <= units, CL_INVALID_DEVICE_PARTITION_COUNT,
            "a count is negative, or the counts add up to more than the device's compute units");
    units -= *list;
    partition.counts.push_back(*list);
    partition.type.push_back(*list);
  }
  require(!partition.counts.empty(), CL_INVALID_DEVICE_PARTITION_COUNT, "no count is given");
  partition.type.push_back(CL_DEVICE_PARTITION_BY_COUNTS_LIST_END);
  partition.type.push_back(0);
  return partition;
}

Partition checked_partition_by_nodes(const Device& device,
                                     const cl_device_partition_property* list) {
  require((list[1] == CL_DEVICE_AFFINITY_DOMAIN_NUMA ||
           list[1] == CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE) &&
              list[2] == 0,
          CL_INVALID_VALUE, "the only affinity domain is the NUMA node");
  return {{list[0], CL_DEVICE_AFFINITY_DOMAIN_NUMA, 0}, device.caps().node_units};
}

Partition checked_partition(const Device& device, const cl_device_partition_property* list) {
  require(list, CL_INVALID_VALUE, "no partition scheme is given");
  require(device.can_partition(), CL_INVALID_VALUE, "the device cannot be partitioned");
  const uint32_t units = device.caps().compute_units;
  if (list[0] == CL_DEVICE_PARTITION_EQUALLY) return checked_equal_partition(list, units);
  if (list[0] == CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN && device.spans_nodes())
    return checked_partition_by_nodes(device, list);
  require(list[0] == CL_DEVICE_PARTITION_BY_COUNTS, CL_INVALID_VALUE,
          "the partition scheme is not supported");
  return checked_partition_by_counts(list, units);
}

}  // namespace

extern "C" {

cl_int clCreateSubDevices(cl_device_id handle, const cl_device_partition_property* properties,
                          cl_uint capacity, cl_device_id* devices, cl_uint* count) {
  return guard(__func__, [&] {
    Device& device = unwrap<Device>(handle);
    const Partition partition = checked_partition(device, properties);
    if (devices) {
      require(capacity >= partition.counts.size(), CL_INVALID_VALUE, "num_devices is too small");
      std::ranges::transform(device.partition(partition.counts, partition.type), devices,
                             hand_out<Device>);
    }
    if (count) *count = partition.counts.size();
  });
}

// Root devices are not counted.
cl_int clRetainDevice(cl_device_id handle) {
  return guard(__func__, [&] {
    if (Device& device = unwrap<Device>(handle); device.parent()) device.retain();
  });
}

cl_int clReleaseDevice(cl_device_id handle) {
  return guard(__func__, [&] {
    Device& device = unwrap<Device>(handle);
    require(!device.parent() || device.release(), CL_INVALID_DEVICE,
            "no reference is left to release");
  });
}

cl_int clGetDeviceAndHostTimer(cl_device_id handle, cl_ulong* device_time, cl_ulong* host_time) {
  return guard(__func__, [&] {
    const Device& device = unwrap<Device>(handle);
    require(device_time && host_time, CL_INVALID_VALUE, "a timestamp's address is null");
    *device_time = device.screen().timestamp();
    *host_time = util::now_ns();
  });
}

cl_int clGetHostTimer(cl_device_id handle, cl_ulong* host_time) {
  return guard(__func__, [&] {
    unwrap<Device>(handle);
    require(host_time, CL_INVALID_VALUE, "the timestamp's address is null");
    *host_time = util::now_ns();
  });
}

}  // extern "C"
}  // namespace indium::api
