// The magic, a 32-bit version, a checksum of the rest, and the members of ProgramBinary.
#include "compiler/program_binary.hpp"

#include "compiler/transfer.hpp"
#include "util/file.hpp"
#include "util/hash.hpp"
#include "util/text.hpp"

namespace indium::compiler {
namespace {

constexpr std::string_view magic = "\x7fIndium\n";
constexpr uint32_t current_version = 1;

ProgramBinary read_contents(util::Reader reader) {
  if (const auto version = reader.read<uint32_t>(); version != current_version)
    throw util::SerialError(
        util::concat("its version is ", version, " and this Indium reads up to ", current_version));
  const auto checksum = reader.read<util::Digest>();
  if (checksum != util::hash(reader.rest())) throw util::SerialError("its checksum is wrong");

  ProgramBinary binary;
  bool has_argument_names = true;  // Every binary has them, whatever this says.
  reader(binary.kind, binary.uniform_groups, has_argument_names, binary.modules);
  reader.expect_end();
  if (binary.kind > BinaryKind::Executable) throw util::SerialError("its kind is unknown");
  return binary;
}

}  // namespace

util::Bytes write_binary(const ProgramBinary& binary) {
  const util::Bytes contents =
      util::encode(binary.kind, binary.uniform_groups, true, binary.modules);
  util::Writer writer;
  writer.raw(util::bytes_of(magic));
  writer(current_version, util::hash(contents));
  writer.raw(contents);
  return writer.take();
}

bool is_program_binary(util::ByteView bytes) { return util::text_of(bytes).starts_with(magic); }

Result<ProgramBinary> read_binary(util::ByteView bytes) {
  if (!is_program_binary(bytes)) return {.log = "not a program binary of Indium's"};
  try {
    return {.ok = true, .value = read_contents(util::Reader(bytes.subspan(magic.size())))};
  } catch (const util::SerialError& error) {
    return {.log = util::concat("cannot read the program binary: ", error.what())};
  }
}

}  // namespace indium::compiler
