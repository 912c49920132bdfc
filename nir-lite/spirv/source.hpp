// A SPIR-V module's declarations, by ID.
#pragma once

#include <unordered_map>

#include "nir-lite/spirv/reader.hpp"
#include "nir-lite/spirv/types.hpp"

namespace indium::nir::spirv {

// What debug names and annotations say about an ID.
struct Decorations {
  std::string_view name;  // The symbol, if it has linkage.
  Linkage linkage = Linkage::Internal;
  uint32_t align = 0;
  std::optional<uint32_t> builtin;
  std::optional<uint32_t> spec_id;
  std::optional<Rounding> rounding;
  bool saturated = false;
  bool no_signed_wrap = false;
  bool no_unsigned_wrap = false;
  bool packed = false;
  bool by_value = false;
  bool is_const = false;
  bool is_restrict = false;
  bool is_volatile = false;
};

class Source {
 public:
  // Indexes the definitions and decorations.
  Source(const Binary& binary, const ReadOptions& options, Module& module);

  const ReadOptions& options;
  Module& module;
  // What has been made in `module`. Aggregate constants are among the globals.
  std::unordered_map<Id, Global*> globals;
  std::unordered_map<Id, Function*> functions;

  const Instruction& definition(Id id) const;
  const Decorations& decorations(Id id) const;

  const TypeInfo& type(Id id);
  const TypeInfo& type_of(Id value) { return type(definition(value).type); }
  const TypeInfo& pointee(const TypeInfo& pointer);

  std::vector<Id> parameters(Id function) const;
  std::string_view string(Id id) const { return definition(id).string(0); }
  // The index in Module::files of an OpString.
  uint32_t file(Id id);

  // Held while following a reference between declarations. It bounds the recursion, and so catches
  // cycles.
  class Nesting {
   public:
    explicit Nesting(Source& source);
    Nesting(const Nesting&) = delete;
    ~Nesting() { --depth_; }

   private:
    unsigned& depth_;
  };

 private:
  struct Entry {
    const Instruction* definition = nullptr;
    std::unique_ptr<Decorations> decorations;
    std::unique_ptr<TypeInfo> type;
  };

  Decorations& decorations_to_change(Id id);
  void read_annotations();

  std::span<const Instruction> instructions_;
  std::vector<Entry> entries_;
  std::unordered_map<Id, uint32_t> files_;
  unsigned depth_ = 0;
};

}  // namespace indium::nir::spirv
