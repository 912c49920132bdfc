// Functions: parameters, calls, blocks and the edges between them.
#include <algorithm>
#include <set>

#include "nir-lite/spirv/body.hpp"

namespace indium::nir::spirv {
namespace {

// Below this many cases, a switch tests them in turn instead of halving them.
constexpr size_t longest_case_chain = 4;

bool is_hint(spv::Op opcode) {
  switch (opcode) {
    case spv::OpNop:
    case spv::OpUndef:  // Brought in on first use.
    case spv::OpLifetimeStart:
    case spv::OpLifetimeStop:
    case spv::OpLoopMerge:
    case spv::OpSelectionMerge:
    case spv::OpLoopControlINTEL:
    case spv::OpAliasDomainDeclINTEL:
    case spv::OpAliasScopeDeclINTEL:
    case spv::OpAliasScopeListDeclINTEL:
    case spv::OpAssumeTrueKHR: return true;
    default: return false;
  }
}

class FunctionReader {
 public:
  FunctionReader(Source& source, std::span<const Instruction> code)
      : source_(source),
        code_(code),
        function_(*source.functions.at(code[0].result)),
        result_(source.type(code[0].type)),
        body_(source, function_),
        b_(body_.b) {
    bind_parameters(code[0].result);
  }

  // Producers put blocks in any order. One is read once a predecessor has been, and so after all
  // that dominate it. Those that nothing leads to are never read.
  void read() {
    b_.jump(block_of(std::ranges::find(code_, spv::OpLabel, &Instruction::opcode)->result));
    while (!pending_.empty()) read_block(pending_.extract(pending_.begin()).value());
    for (const Phi& phi : phis_) connect(phi);
    body_.check_presumed_constants();
  }

 private:
  // `value` is the phi; or, for an aggregate, the memory into which each predecessor copies. The
  // block copies that again, since another phi may still need the last iteration's value.
  struct Phi {
    const Instruction* instruction;
    Block* block;
    Value* value;
  };
  struct Case {
    uint64_t value;
    Block* target;
  };

  void bind_parameters(Id function) {
    size_t index = result_.is_aggregate() ? 1 : 0;
    for (const Id id : source_.parameters(function)) {
      Value* value = function_.params()[index++];
      const Decorations& decorations = source_.decorations(id);
      if (decorations.by_value) {
        const TypeInfo& type = source_.pointee(source_.type_of(id));
        const uint32_t align = decorations.align != 0 ? decorations.align : type.align;
        Value* copy = b_.alloca_bytes(type.size, std::max(align, type.align));
        body_.copy(copy, value, b_.constant(i64, type.size), {.align = align});
        value = reinterpret(b_, copy, value->type);
      }
      body_.define(id, value);
    }
  }

  Block* block_of(Id label) {
    Block*& block = blocks_[label];
    if (block != nullptr) return block;
    const Instruction* start = &source_.definition(label);
    if (start->opcode != spv::OpLabel || start < code_.data() || start > &code_.back())
      malformed("ID ", label, " is not a block of ", function_.name);
    pending_.insert(start - code_.data());
    return block = function_.add_block();
  }

  void read_block(size_t start) {
    label_ = code_[start].result;
    b_.move_to_end(block_of(label_));
    for (const Instruction& in : code_.subspan(start + 1)) {
      if (in.opcode == spv::OpLabel) break;
      if (in.opcode == spv::OpLine)
        b_.line = {source_.file(in[0]), in[1], in[2]};
      else if (in.opcode == spv::OpNoLine)
        b_.line = {};
      else if (!is_hint(in.opcode))
        read_in_block(in);
      if (b_.block()->terminator() != nullptr) return;
    }
    malformed("block ", label_, " has no end");
  }

  void read_in_block(const Instruction& in) {
    switch (in.opcode) {
      case spv::OpPhi: return add_phi(in);
      case spv::OpFunctionCall: return call(in);
      case spv::OpBranch: return leave(nullptr, block_of(in[0]), nullptr);
      case spv::OpBranchConditional: {
        Block* if_true = block_of(in[1]);
        return leave(body_.value(in[0]), if_true, block_of(in[2]));
      }
      case spv::OpSwitch: return read_switch(in);
      case spv::OpReturn: return b_.ret();
      case spv::OpReturnValue: return return_value(body_.value(in[0]));
      case spv::OpUnreachable:
        return b_.ret(function_.result.is_void() ? nullptr : b_.constant(function_.result, 0));
      default: return body_.read(in);
    }
  }

  // Jumps when there is no condition.
  void leave(Value* condition, Block* if_true, Block* if_false) {
    labels_[b_.block()] = label_;
    if (condition != nullptr)
      b_.branch(condition, if_true, if_false);
    else
      b_.jump(if_true);
  }

  void read_switch(const Instruction& in) {
    Value* selector = body_.value(in[0]);
    Block* otherwise = block_of(in[1]);
    if (!selector->type.is_int()) malformed("a switch on something other than an integer");
    if (selector->type.is_vector()) unsupported("a switch on more than 64 bits");
    const uint32_t odd_width = source_.type_of(in[0]).odd_width;
    const bool is_wide = selector->type.bits > 32;
    std::vector<Case> cases;
    for (size_t index = 2; index < in.size(); index += is_wide ? 3 : 2) {
      const uint64_t bits = in[index] | (is_wide ? uint64_t{in[index + 1]} << 32 : 0);
      cases.push_back({truncate_bits(bits, odd_width != 0 ? odd_width : selector->type.bits),
                       block_of(in[index + (is_wide ? 2 : 1)])});
    }
    std::ranges::stable_sort(cases, {}, &Case::value);
    dispatch(selector, cases, otherwise);
  }

  void dispatch(Value* selector, std::span<const Case> cases, Block* otherwise) {
    if (cases.empty()) return leave(nullptr, otherwise, nullptr);
    const auto test = [&](Op op, const Case& against) {
      return b_.compare(op, selector, b_.constant(selector->type, against.value));
    };
    if (cases.size() == 1) return leave(test(Op::IEq, cases[0]), cases[0].target, otherwise);
    const size_t taken = cases.size() > longest_case_chain ? cases.size() / 2 : 1;
    Block* rest = function_.add_block();
    if (taken == 1) {
      leave(test(Op::IEq, cases[0]), cases[0].target, rest);
    } else {
      Block* lower = function_.add_block();
      leave(test(Op::ULt, cases[taken]), lower, rest);
      b_.move_to_end(lower);
      dispatch(selector, cases.first(taken), otherwise);
    }
    b_.move_to_end(rest);
    dispatch(selector, cases.subspan(taken), otherwise);
  }

  void return_value(Value* value) {
    if (!result_.is_aggregate()) return b_.ret(value);
    body_.store(result_, function_.params()[0], value);
    b_.ret();
  }

  void call(const Instruction& in) {
    source_.require_declared(in[0]);
    const auto callee = source_.functions.find(in[0]);
    if (callee == source_.functions.end()) malformed("ID ", in[0], " is not a function");
    const TypeInfo& result = body_.result_type(in);
    std::vector<Value*> arguments;
    if (result.is_aggregate()) arguments.push_back(body_.temporary(result));
    for (const Id id : in.from(1)) {
      const TypeInfo& type = source_.type_of(id);
      Value* value = body_.value(id);
      const bool must_be_private = type.is_aggregate() && value->type != type.value;
      arguments.push_back(must_be_private ? body_.load(type, value) : value);
    }
    Value* value = b_.call(callee->second, arguments);
    if (value->type != (result.is_aggregate() ? void_type : result.value))
      malformed("ID ", in.result, " has a wrong type");
    if (!result.value.is_void())
      body_.define(in.result, result.is_aggregate() ? arguments[0] : value);
  }

  void add_phi(const Instruction& in) {
    const TypeInfo& type = body_.result_type(in);
    if (type.value.is_void()) malformed("phi ", in.result, " has no value");
    Value* value = type.is_aggregate() ? body_.temporary(type) : b_.phi(type.value);
    phis_.push_back({&in, b_.block(), value});
    body_.define(in.result, type.is_aggregate() ? body_.load(type, value) : value);
  }

  void connect(const Phi& phi) {
    const Instruction& in = *phi.instruction;
    std::map<Id, Id> by_label;
    for (size_t index = 0; index < in.size(); index += 2) by_label[in[index + 1]] = in[index];
    for (Block* predecessor : phi.block->predecessors()) {
      const auto incoming = by_label.find(labels_[predecessor]);
      if (incoming == by_label.end()) malformed("phi ", in.result, " lacks a predecessor");
      Value* value = body_.value(incoming->second);
      if (phi.value->is(Op::Phi)) {
        phi.value->add_incoming(value, predecessor);
      } else {
        b_.move_before(predecessor->terminator());
        body_.store(body_.result_type(in), phi.value, value);
      }
    }
  }

  Source& source_;
  std::span<const Instruction> code_;
  Function& function_;
  const TypeInfo& result_;
  Body body_;
  Builder& b_;
  Id label_ = 0;
  std::unordered_map<Id, Block*> blocks_;
  std::set<size_t> pending_;  // Where in `code_` the blocks start that are yet to be read.
  BlockTable<Id> labels_;     // Of the SPIR-V block whose edges leave from here.
  std::vector<Phi> phis_;
};

}  // namespace

Function* declare_function(Source& source, const Instruction& head) {
  const Decorations& decorations = source.decorations(head.result);
  decorations.require_known();
  const TypeInfo& result = source.type(head.type);
  // Names may clash until link() has bound the symbols among them.
  auto function = std::make_unique<Function>(
      source.module, std::string(decorations.name.empty() ? "function" : decorations.name),
      result.is_aggregate() ? void_type : result.value);
  function->linkage = decorations.linkage;
  if (decorations.name.starts_with(refusal_prefix))
    function->refusal = decorations.name.substr(refusal_prefix.size());
  function->no_inline = (head[0] & spv::FunctionControlDontInlineMask) != 0;
  if (result.is_aggregate()) function->add_param(result.value);
  for (const Id id : source.parameters(head.result)) {
    if (source.type_of(id).value.is_void()) malformed("parameter ", id, " has no value");
    source.decorations(id).require_known();
    function->add_param(source.type_of(id).value);
  }
  return source.module.functions.emplace_back(std::move(function)).get();
}

void read_function(Source& source, std::span<const Instruction> code) {
  Function& function = *source.functions.at(code[0].result);
  const auto is_label = [](const Instruction& in) { return in.opcode == spv::OpLabel; };
  if (std::ranges::none_of(code, is_label)) {
    function.linkage = Linkage::Import;
    return;
  }
  // The translator's form of a C99 inline definition.
  if (function.linkage == Linkage::Import) function.linkage = Linkage::Mergeable;
  FunctionReader(source, code).read();
}

}  // namespace indium::nir::spirv
