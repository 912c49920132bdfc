// Image instructions. There are no mipmaps, so levels of detail are ignored.
#include "nir-lite/spirv/body.hpp"

namespace indium::nir::spirv {
namespace {

const TypeInfo& image_type(Body& body, Id image) {
  const TypeInfo& type = body.source.type_of(image);
  if (type.image == abi::ImageKind::None) malformed("ID ", image, " is not an image");
  return type;
}

bool extends_sign(const Instruction& in, size_t mask_index) {
  return mask_index < in.size() && (in[mask_index] & spv::ImageOperandsSignExtendMask) != 0;
}

// A sampled image stands for its image. It cannot pass through memory, a phi or a select.
Value* sampler_of(Body& body, Id sampled_image) {
  const Instruction* origin = &body.source.definition(sampled_image);
  body.value(sampled_image);  // Only one that has been read is sure to be in no cycle of copies.
  while (origin->opcode == spv::OpCopyObject) origin = &body.source.definition((*origin)[0]);
  if (origin->opcode != spv::OpSampledImage) unsupported("a sampled image of unknown origin");
  return body.value((*origin)[1]);
}

Value* read_texel(Body& body, const Instruction& in) {
  const TypeInfo& image = image_type(body, in[0]);
  const Type type = body.result_type(in).value;
  std::vector<Value*> operands = {body.value(in[0]), body.value(in[1])};
  if (in.opcode == spv::OpImageSampleExplicitLod) operands.push_back(sampler_of(body, in[0]));
  Value* texel = body.b.emit(Op::ImageRead, type.with_lanes(image.is_depth ? 1 : 4), operands,
                             {.result_signed = extends_sign(in, 2), .image = image.image});
  return body.b.slice(texel, 0, type.lanes);
}

Value* write_texel(Body& body, const Instruction& in) {
  const TypeInfo& image = image_type(body, in[0]);
  Value* texel = body.value(in[2]);
  if (image.is_depth) texel = body.b.extract(texel, 0);
  return body.b.emit(Op::ImageWrite, void_type, {body.value(in[0]), body.value(in[1]), texel},
                     {.image = image.image});
}

Value* query(Body& body, Op op, Id image, uint8_t axis = 0) {
  return body.b.emit(op, i32, {body.value(image)},
                     {.axis = axis, .image = image_type(body, image).image});
}

Value* size(Body& body, const Instruction& in) {
  const Type type = body.result_type(in).value;
  if (type.lanes > 3) malformed("an image has at most three extents");
  const bool second_is_layers = image_type(body, in[0]).image == abi::ImageKind::LineArray;
  std::vector<Value*> extents;
  for (uint8_t lane = 0; lane < type.lanes; ++lane)
    extents.push_back(query(body, Op::ImageSize, in[0], lane == 1 && second_is_layers ? 2 : lane));
  return body.b.resize(body.b.compose(extents), type);
}

}  // namespace

Value* read_image(Body& body, const Instruction& in) {
  switch (in.opcode) {
    case spv::OpSampledImage:
    case spv::OpImage: return body.value(in[0]);
    case spv::OpImageSampleExplicitLod:
    case spv::OpImageFetch:
    case spv::OpImageRead: return read_texel(body, in);
    case spv::OpImageWrite: return write_texel(body, in);
    case spv::OpImageQuerySize:
    case spv::OpImageQuerySizeLod: return size(body, in);
    case spv::OpImageQueryOrder: return query(body, Op::ImageOrder, in[0]);
    case spv::OpImageQueryFormat: return query(body, Op::ImageType, in[0]);
    case spv::OpImageQueryLevels: return body.b.constant(body.result_type(in).value, 1);
    default: return nullptr;
  }
}

}  // namespace indium::nir::spirv
