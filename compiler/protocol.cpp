#include "compiler/protocol.hpp"

#include <sys/socket.h>

#include <cerrno>

namespace indium::compiler {
namespace {

struct FrameHeader {
  FrameKind kind;
  uint64_t size;
};

constexpr uint64_t max_frame_size = uint64_t{1} << 33;

// Calls `move`, which is send or recv, until it has moved all of `data`.
template <typename Byte>
bool move_all(auto move, int socket, std::span<Byte> data) {
  while (!data.empty()) {
    const ssize_t count = move(socket, data.data(), data.size(), MSG_NOSIGNAL);
    if (count > 0)
      data = data.subspan(count);
    else if (count == 0 || errno != EINTR)
      return false;
  }
  return true;
}

}  // namespace

bool send_frame(int socket, FrameKind kind, util::ByteView payload) {
  const FrameHeader header{kind, payload.size()};
  return move_all(send, socket, util::ByteView(std::as_bytes(std::span(&header, 1)))) &&
         move_all(send, socket, payload);
}

std::optional<Frame> receive_frame(int socket) {
  FrameHeader header;
  if (!move_all(recv, socket, std::as_writable_bytes(std::span(&header, 1))) ||
      header.kind > FrameKind::Started || header.size > max_frame_size)
    return std::nullopt;
  Frame frame{header.kind, util::Bytes(header.size)};
  if (!move_all(recv, socket, std::span(frame.payload))) return std::nullopt;
  return frame;
}

}  // namespace indium::compiler
