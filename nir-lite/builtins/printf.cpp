// The device's half of printf: records as abi/printf_record.hpp describes them.
#include <algorithm>
#include <bit>
#include <cstddef>

#include "nir-lite/abi/printf_record.hpp"
#include "nir-lite/builtins/builtins.hpp"
#include "nir-lite/builtins/families.hpp"
#include "nir-lite/ir/edit.hpp"

namespace indium::nir {
namespace builtins {
namespace {

using abi::PrintfKind;

constexpr uint32_t longest_string = 65535;

bool is_printf(const Value* value) {
  return value->is(Op::Builtin) && value->attributes.builtin == OpenCLLIB::Printf;
}

bool calls_printf(const Module& module) {
  for (const auto& function : module.functions)
    for (const Block* block : function->blocks())
      for (const Value* value : *block)
        if (is_printf(value)) return true;
  return false;
}

// The text of a constant variable that holds one string and nothing else.
std::optional<std::string> text_of(const Global& global) {
  if (global.space != Space::Constant || !global.relocations.empty()) return std::nullopt;
  const std::string_view bytes(reinterpret_cast<const char*>(global.initial.data()),
                               global.initial.size());
  const std::string_view text = bytes.substr(0, bytes.find('\0'));
  if (text.size() >= global.size || bytes.find_first_not_of('\0', text.size()) != bytes.npos)
    return std::nullopt;
  return std::string(text);
}

std::optional<std::string> known_text(const Value* pointer) {
  while (pointer->is(Op::SpaceCast)) pointer = pointer->operand(0);
  return pointer->is(Op::GlobalAddress) ? text_of(*pointer->global) : std::nullopt;
}

// The letter of the conversion that takes each argument.
std::string conversion_letters(std::string_view format) {
  std::string letters;
  for (size_t at = format.find('%'); at != format.npos;) {
    const size_t end = format.find_first_of(abi::printf_conversions, at + 1);
    if (end == format.npos) break;
    if (format[end] != '%') letters += format[end];
    at = format.find('%', end == at + 1 ? end + 1 : end);
  }
  return letters;
}

// Zero for a null pointer.
Expr string_length(Expr pointer) {
  Builder& builder = pointer.builder();
  const Expr zero = constant(builder, i64, 0);
  const Expr address = pointer.with(builder.emit(Op::PtrToInt, i64, {pointer.value()}));
  const auto measure = [&] {
    Block* before = builder.block();
    Block* loop = builder.function().add_block();
    Block* after = builder.function().add_block();
    builder.jump(loop);
    builder.move_to_end(loop);
    const Expr length = zero.with(builder.phi(i64));
    const Expr letter =
        zero.with(builder.load(i8, builder.ptr_add(pointer.value(), length.value())));
    length.value()->add_incoming(zero.value(), before);
    length.value()->add_incoming((length + 1).value(), loop);
    builder.branch((letter != 0 && length < longest_string).value(), loop, after);
    builder.move_to_end(after);
    return length;
  };
  return branch(address != 0, measure, [&] { return zero; });
}

struct Item {
  PrintfKind kind;
  unsigned element_size;
  Expr count;   // An i64.
  Value* data;  // For a String, a pointer to it.

  Expr size() const {
    return (count * element_size + (sizeof(abi::PrintfItem) + abi::printf_alignment - 1)) &
           ~uint64_t{abi::printf_alignment - 1};
  }
};

Item value_item(Expr value, PrintfKind kind) {
  return {kind, value.type().element_size(), constant(value.builder(), i64, value.type().lanes),
          value.value()};
}

Item string_item(Expr pointer, const std::vector<std::string>& strings) {
  const std::optional<std::string> text = known_text(pointer.value());
  const auto found = text ? std::ranges::find(strings, *text) : strings.end();
  if (found == strings.end())
    return {PrintfKind::String, 1, string_length(pointer), pointer.value()};
  return value_item(constant(pointer.builder(), i32, found - strings.begin()),
                    PrintfKind::KnownString);
}

Item number_item(Expr value) {
  if (value.type().is_pointer())
    value = value.with(value.builder().convert(Op::PtrToInt, value.value(), i64));
  if (value.type().is_bool()) value = value.to(i32);
  return value_item(value, value.type().is_float() ? PrintfKind::Float : PrintfKind::Integer);
}

std::vector<Item> items_of(const Call& call, const std::vector<std::string>& strings) {
  const std::optional<std::string> format = known_text(call[0].value());
  const std::string letters = 's' + conversion_letters(format.value_or(""));
  std::vector<Item> items;
  for (size_t index = 0; index < call.instruction.operands().size(); ++index) {
    const Type type = call[index].type();
    // Under a format that is chosen at run time, constant pointers are taken for strings.
    const bool is_string =
        index < letters.size() ? letters[index] == 's' : !format && type.space == Space::Constant;
    items.push_back(type.is_pointer() && is_string ? string_item(call[index], strings)
                                                   : number_item(call[index]));
  }
  return items;
}

void write_item(Builder& builder, Value* at, const Item& item) {
  const auto head = std::bit_cast<uint32_t>(
      abi::PrintfItem{item.kind, static_cast<uint8_t>(item.element_size), 0});
  builder.store(at, ((item.count.to(i32) << 8 * offsetof(abi::PrintfItem, count)) | head).value());
  Value* data = builder.ptr_offset(at, sizeof(abi::PrintfItem));
  if (item.kind != PrintfKind::String) {
    builder.store(data, item.data, abi::printf_alignment);
    return;
  }
  builder.for_range(builder.constant(i64, 0), item.count.value(), builder.constant(i64, 1),
                    [&](Value* index) {
                      builder.store(builder.ptr_add(data, index),
                                    builder.load(i8, builder.ptr_add(item.data, index)));
                    });
}

// Returns the record's offset, which may be past the capacity. A buffer that has overflowed is left
// alone, so that `used` cannot wrap around.
Expr reserve(Value* header, Expr size, Expr capacity) {
  Builder& builder = size.builder();
  Value* used = builder.ptr_offset(header, offsetof(abi::PrintfHeader, used));
  const Attributes peek{.align = 4, .scope = Scope::Device};
  const Attributes add{.align = 4, .combine = Combine::Add, .scope = Scope::Device};
  const Expr seen = capacity.with(builder.emit(Op::AtomicLoad, i32, {used}, peek));
  return branch(
      seen > capacity, [&] { return seen; },
      [&] {
        return seen.with(builder.emit(Op::AtomicUpdate, i32, {used, size.to(i32).value()}, add));
      });
}

void write_items(Builder& builder, Value* record, const std::vector<Item>& items) {
  Value* at = builder.ptr_offset(record, sizeof(uint32_t));
  for (const Item& item : items) {
    write_item(builder, at, item);
    at = builder.ptr_add(at, item.size().value());
  }
}

// These two return whether there was room.
Expr write_to_buffer(Value* header, const std::vector<Item>& items, Expr size) {
  Builder& builder = size.builder();
  const Expr capacity =
      size.with(
              builder.load(i32, builder.ptr_offset(header, offsetof(abi::PrintfHeader, capacity))))
          .as_unsigned();
  const Expr start = reserve(header, size, capacity).as_unsigned().to(i64);
  const Expr fits = start + size <= capacity.to(i64);
  Value* record = builder.ptr_add(header, (start + sizeof(abi::PrintfHeader)).value());
  builder.if_then((start + sizeof(uint32_t) <= capacity.to(i64)).value(),
                  [&] { builder.store(record, select(fits, size.to(i32), 0).value()); });
  builder.if_then(fits.value(), [&] { write_items(builder, record, items); });
  return fits;
}

Expr write_to_host(Value* sink, const std::vector<Item>& items, Expr size) {
  Builder& builder = size.builder();
  const auto ask = [&](abi::PrintfSink::Request request, Expr argument) {
    return size.with(
        builder.emit(Op::HostCall, i64, {sink, builder.constant(i64, request), argument.value()}));
  };
  const Expr address = ask(abi::PrintfSink::Allocate, size);
  const Expr fits = address != 0;
  builder.if_then(fits.value(), [&] {
    Value* record = builder.convert(Op::IntToPtr, address.value(), sink->type);
    builder.store(record, size.to(i32).value());
    write_items(builder, record, items);
    ask(abi::PrintfSink::Print, address);
  });
  return fits;
}

Value* write_record(const Call& call, const abi::KernelInfo& kernel) {
  Builder& builder = call.builder;
  const std::vector<Item> items = items_of(call, builder.function().module().printf_strings);
  Expr size = constant(builder, i64, sizeof(uint32_t));
  for (const Item& item : items) size = size + item.size();

  const uint64_t field = kernel.hidden_offset + offsetof(abi::HiddenFields, printf_buffer);
  Value* target = builder.load_launch(Type::pointer(Space::Global), field);
  const auto write = call.options.prints_through_host ? write_to_host : write_to_buffer;
  return select(write(target, items, size), 0, constant(builder, call.type(), -1)).value();
}

}  // namespace
}  // namespace builtins

std::vector<std::string> collect_printf_strings(const Module& module) {
  std::vector<std::string> strings;
  if (!builtins::calls_printf(module)) return strings;
  for (const auto& global : module.globals)
    if (std::optional<std::string> text = builtins::text_of(*global))
      strings.push_back(std::move(*text));
  std::ranges::sort(strings);
  strings.erase(std::unique(strings.begin(), strings.end()), strings.end());
  return strings;
}

bool lower_printf(Function& function, const abi::KernelInfo& kernel,
                  const BuiltinOptions& options) {
  return rewrite(function, [&](Builder& builder, Value* value) {
    return builtins::is_printf(value) ? builtins::write_record({builder, *value, options}, kernel)
                                      : nullptr;
  });
}

}  // namespace indium::nir
