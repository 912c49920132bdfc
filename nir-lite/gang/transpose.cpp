// Shuffles within 16 bytes are cheap on every CPU, and 16-byte pieces move for free with loads and
// stores. So the work is done as square transposes inside such pieces, which LLVM would not find.
#include "nir-lite/gang/transpose.hpp"

#include <algorithm>

#include "nir-lite/gang/lanes.hpp"

namespace indium::nir {
namespace {

constexpr unsigned piece_size = 16;

// The elements of a piece, or 0 if plain shuffles do as well.
unsigned square_side(Type element, unsigned components, unsigned width) {
  const unsigned side = piece_size / element.element_size();
  const bool fills_pieces = components % side == 0 || (components == 3 && side == 4);
  return element.bits >= 32 && fills_pieces && width % side == 0 ? side : 0;
}

// Takes one vector for each row of the squares, and returns one for each column.
std::vector<Value*> transpose_pieces(Builder& b, std::vector<Value*> rows) {
  const unsigned side = rows.size();
  const unsigned width = rows[0]->type.lanes;
  auto interleave = [&](Value* first, Value* second, unsigned half) {
    return b.shuffle(first, second, lane_list(width, [&](unsigned lane) {
                       return lane % 2 * width + lane / side * side +
                              (half * side + lane % side) / 2;
                     }));
  };
  for (unsigned round = 1; round < side; round *= 2) {
    std::vector<Value*> next;
    for (unsigned row = 0; row < side / 2; ++row)
      for (unsigned half : {0, 1})
        next.push_back(interleave(rows[row], rows[row + side / 2], half));
    rows = std::move(next);
  }
  return rows;
}

}  // namespace

Value* unpack_component(Builder& b, Value* packed, unsigned width, unsigned index) {
  const unsigned count = packed->type.lanes / width;
  const unsigned side = square_side(packed->type, count, width);
  if (side == 0)
    return b.swizzle(packed, lane_list(width, [&](unsigned lane) { return lane * count + index; }));

  const unsigned first = index / side * side;
  std::vector<Value*> rows;
  for (unsigned row = 0; row < side; ++row) {
    std::vector<Value*> pieces;
    for (unsigned lane = row; lane < width; lane += side) {
      Value* piece = b.slice(packed, lane * count + first, std::min(side, count));
      pieces.push_back(count < side ? b.swizzle(piece, {0, 1, 2, 2}) : piece);
    }
    rows.push_back(b.compose(pieces));
  }
  return transpose_pieces(b, std::move(rows))[index - first];
}

Value* pack_components(Builder& b, std::span<Value* const> components) {
  const unsigned count = components.size();
  const unsigned width = components[0]->type.lanes;
  const unsigned side = square_side(components[0]->type, count, width);
  if (side == 0)
    return b.swizzle(b.compose(components), lane_list(count * width, [&](unsigned element) {
                       return element % count * width + element / count;
                     }));

  std::vector<std::vector<Value*>> squares;
  for (unsigned first = 0; first < count; first += side) {
    std::vector<Value*> rows;
    for (unsigned row = 0; row < side; ++row)
      rows.push_back(components[std::min(first + row, count - 1)]);
    squares.push_back(transpose_pieces(b, std::move(rows)));
  }
  std::vector<Value*> pieces;
  for (unsigned lane = 0; lane < width; ++lane)
    for (const std::vector<Value*>& square : squares)
      pieces.push_back(b.slice(square[lane % side], lane / side * side, std::min(side, count)));
  return b.compose(pieces);
}

}  // namespace indium::nir
