#include "tests/kernels/generator/records.hpp"

#include "tests/kernels/generator/statements.hpp"
#include "util/text.hpp"

namespace indium::generator {
namespace {

using util::concat;

// Each of these adds to `record.members`, and returns the text that declares what it added.

std::string add_plain_members(RecordType& record, test::Random& random, const Features& features) {
  std::string text;
  for (unsigned count = random.between(2, 3); count > 0; --count) {
    Variable member = random_shape(random, features);
    member.name = concat("m", record.members.size());
    text += concat("  ", declaration(record.members.emplace_back(member)), ";\n");
  }
  return text;
}

std::string add_grid(RecordType& record, test::Random& random, const Features& features) {
  Variable grid{.name = "grid", .type = random_type(random, features).with_lanes(1)};
  grid.columns = random.between(2, 5);
  grid.length = grid.columns * random.between(2, 3);
  return concat("  ", declaration(record.members.emplace_back(grid)), ";\n");
}

std::string add_parts(RecordType& record, test::Random& random, const Features& features) {
  const unsigned length = random.between(2, 3);
  std::string text = "  struct { ";
  for (unsigned field = random.between(2, 3); field > 0; --field) {
    const Type type = random.one_in(2) ? random_type(random, features)
                                       : random.pick(scalar_types(random, features));
    record.members.push_back(
        {.name = "parts", .type = type, .length = length, .suffix = concat(".f", field)});
    text += concat(name_of(type), " f", field, "; ");
  }
  return concat(text, "} parts[", length, "];\n");
}

// It has no floats, because the bits of a NaN may differ between the device and the host.
std::string add_union(RecordType& record, test::Random& random) {
  std::string text = "  union { ";
  auto add = [&](const std::string& name, Type type) {
    Variable member{.name = name, .type = type, .length = 128 / (type.bits * type.lanes)};
    text += declaration(member) + "; ";
    member.name = "overlay." + name;
    record.members.push_back(member);
  };
  add("words", ulong_type);
  record.first_view = record.members.size();
  for (const char* name : {"view0", "view1"})
    add(name, {random.pick({Type::Signed, Type::Unsigned}), random.pick({8U, 16U, 32U}),
               random.pick({1U, 1U, 2U, 4U})});
  return text + "} overlay;\n";
}

}  // namespace

Variable random_shape(test::Random& random, const Features& features) {
  const Type type = random_type(random, features);
  return {.type = type, .length = type.lanes <= 4 && random.one_in(4) ? random.between(2, 6) : 0};
}

RecordType flat_record_type(test::Random& random, const Features& features) {
  RecordType record;
  record.definition =
      concat("typedef struct {\n", add_plain_members(record, random, features), "} Record;\n");
  return record;
}

RecordType nested_record_type(test::Random& random, const Features& features) {
  RecordType record;
  std::string text =
      random.one_in(4) ? "typedef struct __attribute__((packed)) {\n" : "typedef struct {\n";
  text += add_plain_members(record, random, features);
  text += add_grid(record, random, features);
  text += add_parts(record, random, features);
  text += add_union(record, random);
  record.definition = text + "} Record;\n";
  return record;
}

void add_members(Program& program, Record& record, const RecordType& type) {
  for (Variable member : type.members) {
    member.name = concat(record.name, ".", member.name);
    if (record.members.size() >= type.first_view)
      member.overlaid = record.members[type.first_view - 1];
    record.members.push_back(add_variable(program, member));
  }
}

}  // namespace indium::generator
