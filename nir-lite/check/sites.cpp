#include "nir-lite/check/sites.hpp"

#include <cstring>

#include "nir-lite/analysis/call_graph.hpp"
#include "util/file.hpp"

namespace indium::nir::check {

Expr pair(Expr low, Expr high) {
  return low.to(i32).as_unsigned().to(i64) | high.to(i32).as_unsigned().to(i64) << 32;
}

Sites::Sites(Function& kernel, uint32_t checks)
    : kernel_(kernel),
      table_(kernel.module().add_global(
          {.name = "sites", .space = Space::Constant, .align = sizeof(abi::Site)})) {
  append(abi::SiteTable{});
  Builder b(kernel.entry()->first());
  item_ = work_item(b, checks).value();
}

Expr Sites::work_item(Builder& b, uint32_t checks) const {
  const auto query = [&](Op op, unsigned axis) { return Expr(b, b.query(op, axis)); };
  const auto linear = [&](Op size, const std::function<Expr(unsigned)>& id) {
    return (id(2) * query(size, 1) + id(1)) * query(size, 0) + id(0);
  };
  if ((checks & abi::checks_of_groups) == 0)
    return linear(Op::GlobalSize, [&](unsigned axis) {
      return query(Op::GlobalId, axis) - query(Op::GlobalOffset, axis);
    });
  const Expr group = linear(Op::GroupCount, std::bind_front(query, Op::GroupId));
  return (group << field(b, offsetof(abi::CheckFields, group_shift))) +
         linear(Op::LocalSize, std::bind_front(query, Op::LocalId));
}

Expr Sites::field(Builder& b, size_t offset) const {
  return Expr(b, b.load_launch(i64, kernel_.kernel->launch_block_size() + offset)).as_unsigned();
}

Expr Sites::call(Builder& b, abi::Site site, std::initializer_list<Expr> words) {
  constexpr size_t operand_count = 6;
  site.location = location(b.line);
  site.offset = util::align_up(table_->initial.size(), sizeof site);
  append(std::as_bytes(std::span(&site, 1)), sizeof site);
  // As a constant pointer, it is not taken for a location that a loop waits on.
  Value* sink = b.load_launch(Type::pointer(Space::Constant), kernel_.kernel->launch_block_size() +
                                                                  offsetof(abi::CheckFields, sink));
  Value* address = b.ptr_offset(kernel_.address_of(table_), site.offset);
  std::vector<Value*> operands = {sink, b.convert(Op::PtrToInt, address, i64), item_};
  for (const Expr& word : words) operands.push_back(b.resize(word.value(), i64));
  operands.resize(operand_count, b.constant(i64, 0));
  return {b, b.emit(Op::HostCall, i64, operands)};
}

void Sites::call_if(Expr condition, const abi::Site& site, std::initializer_list<Expr> words) {
  Builder& b = condition.builder();
  b.if_else(
      b.unary(Op::Likely, (!any(condition)).value()), [] { return nullptr; },
      [&] {
        call(b, site, words);
        return nullptr;
      });
}

uint32_t Sites::append(util::ByteView bytes, size_t align) {
  util::Bytes& table = table_->initial;
  const auto offset = static_cast<uint32_t>(util::align_up(table.size(), align));
  table.resize(offset + bytes.size());
  std::ranges::copy(bytes, table.begin() + offset);
  return offset;
}

uint32_t Sites::string(std::string_view text) {
  if (text.empty()) return 0;
  const auto [entry, is_new] = strings_.try_emplace(std::string(text));
  if (is_new) entry->second = append(util::bytes_of({entry->first.c_str(), text.size() + 1}), 1);
  return entry->second;
}

uint32_t Sites::location(SourceLine line) {
  const Module& module = kernel_.module();
  if (line.line == 0 || line.file >= module.files.size()) return 0;
  uint32_t& offset = locations_[{line.file, line.line, line.column, line.call}];
  if (offset != 0) return offset;
  const SourceFile& file = module.files[line.file];
  abi::Location record{string(file.name), line.line, line.column, string(file.text_of(line.line))};
  if (line.call != 0) {
    const InlinedCall& call = module.calls[line.call - 1];
    record.function = string(source_name(call.callee));
    record.caller = location(call.site);
  }
  return offset = append(record);
}

uint32_t Sites::add_variable(const abi::CheckedVariable& variable, Global* anchor) {
  variables_.emplace_back(variable, anchor);
  return static_cast<uint32_t>(variables_.size() - 1);
}

void Sites::finish(uint32_t sub_group_size) {
  const abi::SiteTable head{.variables = append({}, alignof(abi::CheckedVariable)),
                            .variable_count = static_cast<uint32_t>(variables_.size()),
                            .sub_group_size = sub_group_size};
  for (const auto& [variable, anchor] : variables_) {
    const uint32_t offset = append(variable);
    if (anchor != nullptr)
      table_->relocations.push_back({offset + offsetof(abi::CheckedVariable, place), anchor});
  }
  std::memcpy(table_->initial.data(), &head, sizeof head);
  table_->size = table_->initial.size();
  if (table_->size > abi::largest_site_table)
    throw Error("the kernel is too large to be checked once its calls are inlined");
}

}  // namespace indium::nir::check
