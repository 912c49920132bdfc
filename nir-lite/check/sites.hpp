#pragma once

#include <unordered_map>

#include "nir-lite/abi/checks.hpp"
#include "nir-lite/builtins/expr.hpp"

namespace indium::nir::check {

using builtins::Expr;

// A kernel's calls of the host, and the table that describes them.
class Sites {
 public:
  Sites(Function& kernel, uint32_t checks);

  // The site's location is the builder's. The words may be integers of any width.
  Expr call(Builder& b, abi::Site site, std::initializer_list<Expr> words = {});
  // The same, where the condition holds in any lane.
  void call_if(Expr condition, const abi::Site& site, std::initializer_list<Expr> words = {});
  // A word of the abi::CheckFields, or of what follows them.
  Expr field(Builder& b, size_t offset) const;

  uint32_t string(std::string_view text);
  // Returns its number among the variables. The address of `anchor` is added to its place.
  uint32_t add_variable(const abi::CheckedVariable& variable, Global* anchor = nullptr);
  void finish(uint32_t sub_group_size);

 private:
  uint32_t append(util::ByteView bytes, size_t align);
  template <typename T>
  uint32_t append(const T& record) {
    return append(std::as_bytes(std::span(&record, 1)), alignof(T));
  }
  uint32_t location(SourceLine line);
  Expr work_item(Builder& b, uint32_t checks) const;

  Function& kernel_;
  Global* table_;
  Value* item_;
  std::unordered_map<std::string, uint32_t> strings_;
  std::map<std::array<uint32_t, 4>, uint32_t> locations_;
  std::vector<std::pair<abi::CheckedVariable, Global*>> variables_;
};

// Two numbers of 32 bits in one word.
Expr pair(Expr low, Expr high);

}  // namespace indium::nir::check
