// What passes between the library and `indium-compiler --serve`, over a socket.
//
// A Started frame comes first, with the ID of the process that serves.
// The library then sends one Request frame at a time. The compiler answers with an Output frame if
// it printed anything, then a Reply frame. A compiler that is dying sends Output frames alone.
#pragma once

#include <optional>

#include "compiler/include_record.hpp"
#include "compiler/transfer.hpp"

namespace indium::compiler {

constexpr char serve_option[] = "--serve";
// Where the compiler finds its end of the socket.
constexpr int served_socket = 0;

enum class FrameKind : uint64_t { Request, Output, Reply, Started };

struct Frame {
  FrameKind kind;
  util::Bytes payload;
};

// Raises no SIGPIPE, and is safe in a signal handler.
bool send_frame(int socket, FrameKind kind, util::ByteView payload);
// Empty once the other side has gone.
std::optional<Frame> receive_frame(int socket);

enum class Job : uint8_t {
  Source,  // SourceRequest to SPIR-V words.
  Link,    // Modules and a LinkKind to abi::ProgramInfo.
  Kernel,  // Modules, a KernelRequest and a KernelLayout to the driver's bytes.
};

// This and Reply keep their layout from release to release, so that strangers can say so.
struct Request {
  std::string source_id;
  std::string directory;
  Job job = Job::Source;
  util::Bytes input;
  std::string cache_directory;
  uint64_t cache_size = 0;
};

void transfer(auto& archive, Request& request) {
  archive(request.source_id, request.directory, request.job, request.input, request.cache_directory,
          request.cache_size);
}

// Also the contents of a cache entry.
struct Reply {
  bool ok = false;
  std::string log;
  util::Bytes output;
  bool repeatable = true;  // The source did not ask for the time.
  std::vector<IncludeRecord> includes;
};

void transfer(auto& archive, Reply& reply) {
  archive(reply.ok, reply.log, reply.output, reply.repeatable, reply.includes);
}

inline Reply failure(std::string_view reason) {
  return {.log = "error: " + std::string(reason) + '\n'};
}

}  // namespace indium::compiler
