// Between texels in memory and colours, for a format that may be known only at run time.
//
// A colour has four lanes, of f32 or of i32. Every choice is a branch on the format, so a kernel
// for a known format folds to the one path that it takes.
#pragma once

#include "nir-lite/builtins/expr.hpp"

namespace indium::nir::builtins {

// Any of abi::linear_image_formats.
class TexelFormat {
 public:
  // The fields of an abi::ImageFormat.
  TexelFormat(Expr order, Expr type);

  Expr order() const { return order_; }
  Expr type() const { return type_; }
  // In bytes, as an i32.
  Expr size() const { return size_; }

  // A texel's bytes, as the start of four i32. All zeros are the border colour of every format.
  Expr load(Value* pointer) const;
  void store(Value* pointer, Expr words) const;

  // Between those words and the channels' linear values, still in memory's order.
  Expr decode(Expr words, bool as_float) const;
  Expr encode(Expr channels) const;

  // Between memory's order and red, green, blue, alpha.
  Expr to_rgba(Expr channels) const;
  Expr from_rgba(Expr colour) const;

 private:
  Expr is_srgb() const;

  Expr order_;
  Expr type_;
  Expr size_;
};

// The abi::ImageDescriptor that an image points to.
class ImageFields {
 public:
  ImageFields(Builder& builder, Value* image);

  Expr field(Type type, size_t offset) const;
  Expr extent(unsigned axis) const;  // Axis 2 is the depth or the layers.
  const TexelFormat& format() const { return format_; }

 private:
  Expr descriptor_;
  TexelFormat format_;
};

}  // namespace indium::nir::builtins
