#include "nir-lite/gpu/libclc.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "nir-lite/builtins/builtins.hpp"
#include "nir-lite/gpu/gpu.hpp"
#include "nir-lite/ir/edit.hpp"
#include "nir-lite/passes/calls.hpp"
#include "nir-lite/passes/optimize.hpp"
#include "nir-lite/spirv/instruction.hpp"
#include "nir-lite/spirv/reader.hpp"
#include "util/file.hpp"
#include "util/location.hpp"

namespace indium::nir {
namespace {

using spirv::Id;

// An installation that brings its own libraries, as the wheel does, has a copy beside the program.
std::vector<uint32_t> read_words(const std::string& path) {
  const std::string name = path.substr(path.rfind('/') + 1);
  util::File file = util::File::open(util::locate_program(name, name), O_RDONLY);
  if (!file) file = util::File::open(path, O_RDONLY);
  const std::optional<util::Bytes> bytes = file.read_to_end();
  if (!bytes) throw Error(util::concat("cannot read libclc from ", path));
  std::vector<uint32_t> words(bytes->size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes->data(), words.size() * sizeof(uint32_t));
  return words;
}

// The library's declarations, with only the functions that `name` needs: it has thousands.
std::vector<uint32_t> excerpt(std::span<const uint32_t> words, std::string_view name) {
  struct Body {
    std::span<const uint32_t> words;
    std::vector<Id> callees;
  };
  constexpr size_t words_before_operands = 3;  // Of an OpFunction.
  std::map<Id, Body> bodies;
  Body* current = nullptr;
  std::vector<Id> pending;
  std::vector<uint32_t> kept;
  for (const spirv::Instruction& in : spirv::split_instructions(words).instructions) {
    if (in.opcode == spv::OpDecorate && in[1] == spv::DecorationLinkageAttributes &&
        in.string(2) == name) {
      pending.push_back(in[0]);
    } else if (in.opcode == spv::OpFunction) {
      current = &bodies[in.result];
      current->words = {in.operands.data() - words_before_operands, words_before_operands};
      if (kept.empty()) kept.assign(words.data(), current->words.data());
    } else if (current != nullptr && in.opcode == spv::OpFunctionCall) {
      current->callees.push_back(in[0]);
    } else if (current != nullptr && in.opcode == spv::OpFunctionEnd) {
      current->words = {current->words.data(), in.operands.data()};
    }
  }
  for (std::set<Id> seen; !pending.empty();) {
    const Id id = pending.back();
    pending.pop_back();
    if (!seen.insert(id).second) continue;
    const Body& body = bodies[id];
    kept.insert(kept.end(), body.words.begin(), body.words.end());
    pending.insert(pending.end(), body.callees.begin(), body.callees.end());
  }
  return kept;
}

// The library is built for the weakest devices, and asks these functions what more it may use.
bool answer_questions(Function& function) {
  return rewrite(function, [](Builder& b, Value* value) -> Value* {
    if (!value->is(Op::Call)) return nullptr;
    const std::string& name = value->callee->name;
    const bool asks = name.ends_with("_subnormals_supported") || name.ends_with("_has_hw_fma32");
    return asks ? b.constant(value->type, 1) : nullptr;
  });
}

}  // namespace

bool convert_nan_to_zero(Function& function) {
  return rewrite(function, [](Builder& b, Value* value) -> Value* {
    if (!value->is(Op::FToS)) return nullptr;
    Value* x = value->operand(0);
    value->set_operand(0, b.select(b.compare(Op::FEq, x, x), x, b.constant(x->type, 0)));
    return value;
  });
}

Function& Libclc::import(const std::string& name) {
  if (words_.empty()) words_ = read_words(path_);
  const size_t first = module_.functions.size();
  read_spirv(excerpt(words_, name), {}, module_);
  Function* found = nullptr;
  for (const auto& function : std::span(module_.functions).subspan(first)) {
    answer_questions(*function);
    function->no_inline = false;
    if (function->name == name) found = function.get();
  }
  if (found == nullptr) throw Error(util::concat(path_, " lacks ", name));
  return *found;
}

Function& Libclc::routine(const std::string& name) {
  if (const auto known = routines_.find(name); known != routines_.end()) return *known->second;
  Function& function = import(name);
  routines_[name] = &function;
  NIR_PASS(passes_, inline_calls, function);
  NIR_PASS(passes_, relax_division, function);
  NIR_PASS(passes_, lower_builtins, function, BuiltinOptions());
  NIR_PASS(passes_, convert_nan_to_zero, function);
  passes_.always_optimizing([&] { optimize(function, passes_); });
  NIR_PASS(passes_, lower_memory_copies, function);
  NIR_PASS(passes_, split_math, function);
  NIR_PASS(passes_, lower_math, function, estimate_, this);
  return function;
}

}  // namespace indium::nir
