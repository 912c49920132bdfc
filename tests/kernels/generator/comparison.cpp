#include "tests/kernels/generator/comparison.hpp"

#include <cstring>
#include <utility>

#include "tests/kernels/generator/arithmetic.hpp"
#include "util/text.hpp"

namespace indium::generator {
namespace {

using util::concat;

// Three lanes take the room of four.
size_t byte_offset(Type type, size_t index, unsigned lane = 0) {
  return (index * (type.lanes == 3 ? 4 : type.lanes) + lane) * type.bits / 8;
}

test::Buffer<char> upload(const Variable& buffer, const std::vector<Value>& memory) {
  std::vector<char> bytes(byte_offset(buffer.type, buffer.length));
  for (unsigned index = 0; index < buffer.length; ++index)
    for (unsigned lane = 0; lane < buffer.type.lanes; ++lane)
      std::memcpy(&bytes[byte_offset(buffer.type, index, lane)], &memory[buffer.slot + index][lane],
                  buffer.type.bits / 8);
  return test::Buffer<char>(bytes);
}

std::string first_difference(const Variable& buffer, const std::vector<char>& bytes,
                             const std::vector<Value>& expected) {
  const Type scalar = buffer.type.with_lanes(1);
  for (unsigned index = 0; index < buffer.length; ++index) {
    for (unsigned lane = 0; lane < buffer.type.lanes; ++lane) {
      uint64_t got = 0;
      std::memcpy(&got, &bytes[byte_offset(buffer.type, index, lane)], scalar.bits / 8);
      const uint64_t wanted = expected[buffer.slot + index][lane];
      if (got != wanted && digest(scalar, {got}) != digest(scalar, {wanted}))
        return concat("lane ", lane, " of ", buffer.name, "[", index, "] has the bits ", got,
                      ", not ", wanted);
    }
  }
  return "";
}

test::Range range_of(const Program& program) {
  auto used = [&](const Extent& extent) {
    return std::vector<size_t>(extent.begin(), extent.begin() + program.dimensions);
  };
  const bool needs_local_size = program.uses_groups || program.requires_local_size;
  return {used(program.global_size),
          needs_local_size ? used(program.local_size) : std::vector<size_t>(),
          used(program.offset)};
}

std::string text_of(const Extent& extent) {
  return concat(extent[0], "x", extent[1], "x", extent[2]);
}

std::string fault_of_launch(const Program& program, const test::Kernel& kernel,
                            const std::vector<Value>& expected) {
  std::vector<test::Buffer<char>> buffers;
  for (const Variable* buffer : program.buffers) {
    buffers.push_back(upload(*buffer, program.global_memory));
    kernel.set_arg(buffers.size() - 1, buffers.back());
  }
  kernel.run(range_of(program));
  for (size_t index = 0; index < buffers.size(); ++index) {
    std::string difference =
        first_difference(*program.buffers[index], buffers[index].read(), expected);
    if (!difference.empty()) return difference;
  }
  return "";
}

// Drops each statement within `parent` without which the program still fails.
void shrink(const Program& program, Statement& parent, const test::Variant& variant) {
  for (size_t index = parent.body.size(); index-- > 0;) {
    Statement& statement = parent.body[index];
    if (parent.kind == Statement::Block && !statement.is_essential) {
      Statement dropped = std::exchange(statement, Statement());
      if (fault_of(program, variant).empty()) statement = std::move(dropped);
    }
    shrink(program, statement, variant);
  }
}

}  // namespace

Features device_features() {
  return {test::supports("cl_khr_fp64"),
          test::info<cl_bool>(clGetDeviceInfo, test::device(),
                              CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) != 0};
}

std::string describe(const Program& program) {
  return concat("// Global size ", text_of(program.global_size), ", local size ",
                text_of(program.local_size), ", offset ", text_of(program.offset), ", options '",
                program.options, "'\n", print(program));
}

std::string fault_of(const Program& program, const test::Variant& variant) {
  const std::vector<Value> expected = evaluate(program);
  try {
    const test::Kernel kernel =
        test::Program(print(program), program.options + " -w").kernel("generated");
    variant.prepare(kernel);
    for (unsigned launch = 0; launch < variant.launches(); ++launch) {
      const std::string fault = fault_of_launch(program, kernel, expected);
      if (!fault.empty()) return concat("in launch ", launch, ", ", fault);
    }
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

void shrink(Program& program, const test::Variant& variant) {
  for (size_t index = program.functions.size(); index-- > 0;)
    shrink(program, program.functions[index].body, variant);
}

}  // namespace indium::generator
