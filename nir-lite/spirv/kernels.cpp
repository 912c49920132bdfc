#include "nir-lite/spirv/kernels.hpp"

#include <algorithm>
#include <bit>

#include "nir-lite/ir/builder.hpp"
#include "nir-lite/spirv/constants.hpp"
#include "nir-lite/spirv/names.hpp"

namespace indium::nir::spirv {
namespace {

abi::KernelArg pointer_argument(const TypeInfo& type, const Decorations& decorations) {
  abi::KernelArg arg{.size = sizeof(uint64_t),
                     .is_const = decorations.is_const || type.value.space == Space::Constant,
                     .is_restrict = decorations.is_restrict,
                     .is_volatile = decorations.is_volatile};
  switch (type.value.space) {
    case Space::Global:
    case Space::Generic: arg.kind = abi::ArgKind::GlobalPointer; break;
    case Space::Constant: arg.kind = abi::ArgKind::ConstantPointer; break;
    case Space::Local: arg.kind = abi::ArgKind::LocalPointer; break;
    default: malformed("a kernel takes a pointer to private memory");
  }
  return arg;
}

abi::KernelArg value_argument(const TypeInfo& type) {
  constexpr uint64_t largest = 1 << 20;
  if (type.size > largest) unsupported("a kernel argument of ", type.size, " bytes");
  if (type.value.is_bool()) malformed("a kernel takes a boolean");
  return {.kind = abi::ArgKind::Value, .size = static_cast<uint32_t>(type.size)};
}

abi::KernelArg argument(Source& source, Id parameter) {
  const TypeInfo& type = source.type_of(parameter);
  const Decorations& decorations = source.decorations(parameter);
  switch (type.kind) {
    case spv::OpTypePointer:
      return decorations.by_value ? value_argument(source.pointee(type))
                                  : pointer_argument(type, decorations);
    case spv::OpTypeImage:
      return {.kind = abi::ArgKind::Image,
              .size = sizeof(abi::ImageDescriptor),
              .access = type.access,
              .image_kind = type.image,
              .is_depth_image = type.is_depth};
    case spv::OpTypeSampler: return {.kind = abi::ArgKind::Sampler, .size = sizeof(uint32_t)};
    case spv::OpTypePipe:
      return {.kind = abi::ArgKind::GlobalPointer,
              .size = sizeof(uint64_t),
              .access = type.access,
              .is_pipe = true};
    case spv::OpTypeReserveId:
    case spv::OpTypeEvent:
    case spv::OpTypeSampledImage:
      malformed("a kernel takes an event, a reservation or a sampled image");
    default: return value_argument(type);
  }
}

// Each entry ends in a comma. Those inside a template's brackets do not count.
std::vector<std::string_view> split_entries(std::string_view text) {
  std::vector<std::string_view> entries;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    depth += text[at] == '<' || text[at] == '(' ? 1 : text[at] == '>' || text[at] == ')' ? -1 : 0;
    if (text[at] != ',' || depth != 0) continue;
    entries.push_back(text.substr(start, at - start));
    start = at + 1;
  }
  return entries;
}

// The translator keeps what the source said in strings such as "kernel_arg_type.NAME.int*,float,".
void apply_source_types(abi::KernelInfo& kernel, std::span<const std::string_view> strings) {
  const auto entries = [&](std::string_view key) {
    const std::string prefix = util::concat(key, ".", kernel.name, ".");
    for (const std::string_view text : strings)
      if (text.starts_with(prefix)) return split_entries(text.substr(prefix.size()));
    return std::vector<std::string_view>();
  };
  if (std::ranges::count(strings, "kernel_unsigned_hint." + kernel.name) != 0)
    kernel.vector_type_hint.insert(0, 1, 'u');
  const std::vector<std::string_view> types = entries("kernel_arg_type");
  const std::vector<std::string_view> qualifiers = entries("kernel_arg_type_qual");
  for (size_t index = 0; index < kernel.args.size(); ++index) {
    abi::KernelArg& arg = kernel.args[index];
    if (index < types.size()) arg.type_name = types[index];
    if (index >= qualifiers.size()) continue;
    const auto has = [&](std::string_view word) {
      return qualifiers[index].find(word) != std::string_view::npos;
    };
    arg.is_const = has("const");
    arg.is_restrict = has("restrict");
    arg.is_volatile = has("volatile");
  }
}

// SPIR-V does not tell whether an integer type is signed.
std::string vector_type_name(uint32_t hint) {
  constexpr std::string_view names[] = {"char", "short", "int", "long", "half", "float", "double"};
  const uint32_t element = hint & 0xffff;
  const uint32_t lanes = hint >> 16;
  if (element >= std::size(names)) malformed("vector type hint ", hint);
  return lanes > 1 ? util::concat(names[element], lanes) : std::string(names[element]);
}

// The host and the drivers divide by these two.
abi::Extent3 checked_group_size(const abi::Extent3& size) {
  if (std::ranges::count(size, uint64_t{0}) != 0) malformed("a required work-group size of 0");
  return size;
}

uint32_t checked_sub_group_size(uint32_t size) {
  constexpr uint32_t ballot_bits = 64;
  if (!std::has_single_bit(size) || size > ballot_bits) unsupported("sub-groups of ", size);
  return size;
}

// It asks for what every kernel gets, or is a hint.
bool is_harmless(uint32_t mode) {
  constexpr uint32_t fast_math_default = 6028;
  constexpr uint32_t maximum_registers = 6461;  // And the two after it.
  switch (mode) {
    case spv::ExecutionModeContractionOff:
    case spv::ExecutionModeDenormPreserve:
    case spv::ExecutionModeSignedZeroInfNanPreserve:
    case spv::ExecutionModeRoundingModeRTE:
    case spv::ExecutionModeMaxWorkgroupSizeINTEL:
    case spv::ExecutionModeMaxWorkDimINTEL:
    case spv::ExecutionModeNoGlobalOffsetINTEL:
    case spv::ExecutionModeNumSIMDWorkitemsINTEL:
    case spv::ExecutionModeSchedulerTargetFmaxMhzINTEL:
    case fast_math_default: return true;
    default: return mode - maximum_registers < 3;
  }
}

void apply_mode(Source& source, abi::KernelInfo& kernel, const Instruction& in) {
  const auto operand = [&](size_t index) -> uint64_t {
    return in.opcode == spv::OpExecutionModeId ? integer_constant(source, in[index]) : in[index];
  };
  const auto extent = [&] { return abi::Extent3{operand(2), operand(3), operand(4)}; };
  switch (in[1]) {
    case spv::ExecutionModeLocalSize:
    case spv::ExecutionModeLocalSizeId:
      kernel.required_group_size = checked_group_size(extent());
      break;
    case spv::ExecutionModeLocalSizeHint:
    case spv::ExecutionModeLocalSizeHintId: kernel.group_size_hint = extent(); break;
    case spv::ExecutionModeSubgroupSize:
      kernel.required_sub_group_size = checked_sub_group_size(in[2]);
      break;
    case spv::ExecutionModeSubgroupsPerWorkgroup:
    case spv::ExecutionModeSubgroupsPerWorkgroupId:
      kernel.required_sub_group_count = static_cast<uint32_t>(operand(2));
      break;
    case spv::ExecutionModeVecTypeHint: kernel.vector_type_hint = vector_type_name(in[2]); break;
    case spv::ExecutionModeInitializer:
      if (!kernel.args.empty()) malformed("the initialiser ", kernel.name, " has parameters");
      kernel.is_initializer = true;
      break;
    default:
      if (!is_harmless(in[1])) unsupported(named(Kind::ExecutionMode, in[1]), ", in ", kernel.name);
  }
}

// Code with Intel's shuffles is written for sub-groups of 8 or 16. Some of it, CLBlast's for one,
// takes a row of its group for a sub-group and requires no size.
uint32_t assumed_sub_group_size(const abi::KernelInfo& kernel,
                                std::span<const Instruction> declarations) {
  const auto [row, height, depth] = kernel.required_group_size;
  const auto is_for_shuffles = [](const Instruction& in) {
    return in.opcode == spv::OpCapability && in[0] == spv::CapabilitySubgroupShuffleINTEL;
  };
  const bool may_assume = (row == 8 || row == 16) && (height > 1 || depth > 1) &&
                          std::ranges::any_of(declarations, is_for_shuffles);
  return may_assume ? static_cast<uint32_t>(row) : 0;
}

// For a function that is the entry point of more than one kernel.
Function* add_wrapper(Function& wrapped) {
  Function* wrapper = wrapped.module().add_function(wrapped.name, void_type);
  for (const Value* parameter : wrapped.params()) wrapper->add_param(parameter->type);
  Builder b(wrapper->add_block());
  b.call(&wrapped, wrapper->params());
  b.ret();
  return wrapper;
}

abi::KernelInfo& add_kernel(Source& source, const Instruction& entry_point) {
  if (entry_point[0] != spv::ExecutionModelKernel) unsupported("shaders");
  abi::KernelInfo kernel{.name = std::string(entry_point.string(2))};
  source.require_declared(entry_point[1]);
  for (const Id parameter : source.parameters(entry_point[1])) {
    kernel.args.push_back(argument(source, parameter));
    kernel.args.back().name = source.decorations(parameter).name;
  }
  const auto found = source.functions.find(entry_point[1]);
  if (found == source.functions.end()) malformed("kernel ", kernel.name, " has no function");
  Function* function = found->second;
  if (function->linkage == Linkage::Import) malformed("kernel ", kernel.name, " has no body");
  if (!source.type_of(entry_point[1]).value.is_void())
    malformed("kernel ", kernel.name, " returns a value");
  if (function->kernel) function = add_wrapper(*function);
  if (function->linkage == Linkage::Internal) function->name = kernel.name;
  return function->kernel.emplace(std::move(kernel));
}

}  // namespace

void read_kernels(Source& source, std::span<const Instruction> declarations, size_t module_number) {
  std::multimap<Id, abi::KernelInfo*> kernels;
  std::vector<std::string_view> strings;
  for (const Instruction& in : declarations) {
    if (in.opcode == spv::OpEntryPoint) {
      const std::string_view wanted = source.options.only_kernel;
      if (wanted.empty() || wanted == in.string(2)) kernels.emplace(in[1], &add_kernel(source, in));
    } else if (in.opcode == spv::OpExecutionMode || in.opcode == spv::OpExecutionModeId) {
      for (auto [entry, end] = kernels.equal_range(in[0]); entry != end; ++entry)
        apply_mode(source, *entry->second, in);
    } else if (in.opcode == spv::OpString && in.string(0).starts_with("kernel_")) {
      strings.push_back(in.string(0));
    }
  }
  for (const auto& [id, kernel] : kernels) {
    apply_source_types(*kernel, strings);
    kernel->assumed_sub_group_size = assumed_sub_group_size(*kernel, declarations);
    // Clang names it after the source file, which is the same for all modules.
    if (kernel->is_initializer && module_number != 0)
      kernel->name += util::concat('.', module_number);
  }
}

}  // namespace indium::nir::spirv
