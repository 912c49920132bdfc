// One indium-compiler process, started so that the host application need not know of it.
#pragma once

#include <sys/types.h>

#include <optional>

#include "compiler/protocol.hpp"
#include "util/file.hpp"

namespace indium::compiler {

class Connection {
 public:
  Connection() = default;
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { close(); }

  // Starts a compiler if none is running.
  Reply ask(util::ByteView request);
  // The compiler ends when the last copy of the socket is closed.
  void close();

 private:
  struct Answer {
    std::optional<Reply> reply;
    std::string output;
  };

  bool is_open() const;
  std::optional<std::string> start();
  Answer exchange(util::ByteView request) const;

  util::File socket_;
  ino_t socket_inode_ = 0;
};

}  // namespace indium::compiler
