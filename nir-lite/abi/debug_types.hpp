// How the source compiler describes a private variable in SPIR-V, which has no signs or members'
// names. It is the variable's name there: "NAME;ARGUMENT;TYPE;", with ARGUMENT as in
// SourceVariable. TYPE is empty or one of these, with sizes and offsets in bytes:
//
//   b1:bool:  s4:int:  u8:size_t:  f2:half:     a number, with its size and name
//   a16:TYPE  v4:TYPE                           an array or a vector of so many elements
//   *TYPE  &TYPE  .                             a pointer, a reference, and void
//   {12:NAME:0:x:TYPE8:y:TYPE}                  a structure's size and name, then its members
#pragma once

namespace indium::abi::debug_type {

constexpr char field_end = ';';
constexpr char word_end = ':';

enum Letter : char {
  Bool = 'b',
  Signed = 's',
  Unsigned = 'u',
  Float = 'f',
  Array = 'a',
  Vector = 'v',
  Pointer = '*',
  Reference = '&',
  Void = '.',
  Structure = '{',
  StructureEnd = '}',
};

}  // namespace indium::abi::debug_type
