// How the compiler's requests and results are serialised. The structured bindings stop the build
// when a struct gains a member that is missing here.
#pragma once

#include "compiler/client.hpp"
#include "util/serial.hpp"

namespace indium::abi {

void transfer(auto& archive, KernelArg& arg) {
  auto& [kind, offset, size, access, image_kind, is_depth_image, name, type_name, is_const,
         is_restrict, is_volatile, is_pipe] = arg;
  archive(kind, offset, size, access, image_kind, is_depth_image, name, type_name, is_const,
          is_restrict, is_volatile, is_pipe);
}

void transfer(auto& archive, VariablePlace& place) {
  auto& [variable, offset] = place;
  archive(variable, offset);
}

void transfer(auto& archive, KernelInfo& kernel) {
  auto& [name, args, hidden_offset, local_size, required_group_size, group_size_hint,
         required_sub_group_size, required_sub_group_count, assumed_sub_group_size,
         vector_type_hint, uses_printf, is_initializer, variables] = kernel;
  archive(name, args, hidden_offset, local_size, required_group_size, group_size_hint,
          required_sub_group_size, required_sub_group_count, assumed_sub_group_size,
          vector_type_hint, uses_printf, is_initializer, variables);
}

void transfer(auto& archive, ProgramGlobals& globals) {
  auto& [size, alignment, initial, relocations] = globals;
  archive(size, alignment, initial, relocations);
}

void transfer(auto& archive, ProgramInfo& info) {
  auto& [kernels, globals, printf_strings] = info;
  archive(kernels, globals, printf_strings);
}

void transfer(auto& archive, KnownWord& word) {
  auto& [offset, size, value] = word;
  archive(offset, size, value);
}

}  // namespace indium::abi

// Program binaries hold these three, so a change to them needs a new version of that format.
namespace indium::pipe {

void transfer(auto& archive, SpecializationValue& value) {
  auto& [id, bits] = value;
  archive(id, bits);
}

void transfer(auto& archive, CodeOptions& options) {
  auto& [optimize, relaxed_math, denormals_may_flush, exact_division] = options;
  // Program binaries have one byte for these two.
  uint8_t precision = (denormals_may_flush ? 1 : 0) | (exact_division ? 2 : 0);
  archive(optimize, relaxed_math, precision);
  if constexpr (std::is_same_v<decltype(archive), util::Reader&>) {
    denormals_may_flush = (precision & 1) != 0;
    exact_division = (precision & 2) != 0;
  }
}

void transfer(auto& archive, SpirvModule& module) {
  auto& [words, specialization, options] = module;
  archive(words, specialization, options);
}

}  // namespace indium::pipe

namespace indium::compiler {

void transfer(auto& archive, Language& language) {
  auto& [device_version, extensions, macros] = language;
  archive(device_version, extensions, macros);
}

void transfer(auto& archive, Header& header) {
  auto& [name, text] = header;
  archive(name, text);
}

void transfer(auto& archive, SourceRequest& request) {
  auto& [text, headers, arguments, options, language, whole_program, keeps_text, for_checks] =
      request;
  archive(text, headers, arguments, options, language, whole_program, keeps_text, for_checks);
}

void transfer(auto& archive, KernelLayout& layout) {
  auto& [kernel, printf_strings] = layout;
  archive(kernel, printf_strings);
}

void transfer(auto& archive, KernelRequest& request) {
  auto& [kernel, driver, target, known_words, checks, wants_remarks] = request;
  archive(kernel, driver, target, known_words, checks, wants_remarks);
}

}  // namespace indium::compiler
