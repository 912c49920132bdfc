#include "compiler/notes.hpp"

#include "compiler/cache.hpp"
#include "compiler/protocol.hpp"

namespace indium::compiler {
namespace {

util::Digest key_of(const pipe::Program& program, const KernelRequest& variant) {
  return util::hash(util::encode(build_id(), std::string_view("note"), program.digest, variant));
}

}  // namespace

std::optional<util::Bytes> load_note(const pipe::Program& program, const KernelRequest& variant) {
  return DiskCache::from_environment().load(key_of(program, variant));
}

void store_note(const pipe::Program& program, const KernelRequest& variant, util::ByteView note) {
  DiskCache::from_environment().store(key_of(program, variant), note);
}

}  // namespace indium::compiler
