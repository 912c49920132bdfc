// A SPIR-V module's declarations, by ID.
#pragma once

#include <unordered_map>

#include "nir-lite/spirv/decorations.hpp"
#include "nir-lite/spirv/reader.hpp"
#include "nir-lite/spirv/types.hpp"

namespace indium::nir::spirv {

class Source {
 public:
  // Indexes the definitions and decorations.
  Source(const Binary& binary, const ReadOptions& options, Module& module);

  const ReadOptions& options;
  Module& module;
  const uint32_t generator;
  // What has been made in `module`. Aggregate constants are among the globals.
  std::unordered_map<Id, Global*> globals;
  std::unordered_map<Id, Function*> functions;
  // Variables and functions of which not even a declaration could be made.
  std::unordered_map<Id, Unsupported> undeclared;

  const Instruction& definition(Id id) const;
  const Decorations& decorations(Id id) const;
  void require_declared(Id symbol) const {
    if (const auto found = undeclared.find(symbol); found != undeclared.end()) throw found->second;
  }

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
  void read_texts();

  std::span<const Instruction> instructions_;
  std::vector<Entry> entries_;
  std::unordered_map<Id, uint32_t> files_;
  unsigned depth_ = 0;
};

}  // namespace indium::nir::spirv
