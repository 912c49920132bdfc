#include "frontend/api/entry.hpp"
#include "frontend/core/memory.hpp"

namespace indium::api {
namespace {

cl_sampler make_sampler(Context& context, cl_properties normalized, cl_properties addressing,
                        cl_properties filter, Properties properties) {
  require(context.any_device(&Device::has_images), CL_INVALID_OPERATION, "no device has images");
  require(normalized <= CL_TRUE, CL_INVALID_VALUE, "normalized_coords is not a cl_bool");
  require(addressing >= CL_ADDRESS_NONE && addressing <= CL_ADDRESS_MIRRORED_REPEAT,
          CL_INVALID_VALUE, "unknown addressing mode");
  require(filter == CL_FILTER_NEAREST || filter == CL_FILTER_LINEAR, CL_INVALID_VALUE,
          "unknown filter mode");
  return hand_out(std::make_shared<Sampler>(
      context,
      Sampler::Desc{static_cast<cl_bool>(normalized), static_cast<cl_addressing_mode>(addressing),
                    static_cast<cl_filter_mode>(filter), std::move(properties)}));
}

void sampler_info(const Sampler& sampler, cl_sampler_info name, const Reply& reply) {
  const Sampler::Desc& desc = sampler.desc();
  switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT: return reply.value<cl_uint>(sampler.reference_count());
    case CL_SAMPLER_CONTEXT: return reply.value<cl_context>(sampler.context().handle());
    case CL_SAMPLER_NORMALIZED_COORDS: return reply.value<cl_bool>(desc.normalized_coordinates);
    case CL_SAMPLER_ADDRESSING_MODE: return reply.value<cl_addressing_mode>(desc.addressing);
    case CL_SAMPLER_FILTER_MODE: return reply.value<cl_filter_mode>(desc.filter);
    case CL_SAMPLER_PROPERTIES: return reply.list(desc.properties);
    default: Reply::unknown(name);
  }
}

}  // namespace

extern "C" {

cl_sampler clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    return make_sampler(unwrap<Context>(context), normalized, addressing, filter, {});
  });
}

cl_sampler clCreateSamplerWithProperties(cl_context handle, const cl_sampler_properties* list,
                                         cl_int* errcode) {
  return guard(__func__, errcode, [&] {
    Context& context = unwrap<Context>(handle);
    const Properties given = checked_properties(
        list, {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE},
        CL_INVALID_VALUE);
    return make_sampler(
        context, find_property(given, CL_SAMPLER_NORMALIZED_COORDS).value_or(CL_TRUE),
        find_property(given, CL_SAMPLER_ADDRESSING_MODE).value_or(CL_ADDRESS_CLAMP),
        find_property(given, CL_SAMPLER_FILTER_MODE).value_or(CL_FILTER_NEAREST), given);
  });
}

cl_int clRetainSampler(cl_sampler sampler) { return retain<Sampler>(__func__, sampler); }

cl_int clReleaseSampler(cl_sampler sampler) { return release<Sampler>(__func__, sampler); }

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t capacity, void* value,
                        size_t* size) {
  return guard(__func__, [&] {
    sampler_info(unwrap<Sampler>(sampler), name, {capacity, value, size});
  });
}

}  // extern "C"
}  // namespace indium::api
