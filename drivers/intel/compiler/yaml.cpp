#include "drivers/intel/compiler/yaml.hpp"

#include <yaml.h>

#include <algorithm>
#include <utility>

#include "nir-lite/ir/ir.hpp"
#include "util/system.hpp"
#include "util/text.hpp"

namespace indium::intel {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view document) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    const auto* start =
        reinterpret_cast<const unsigned char*>(document.empty() ? "" : document.data());
    yaml_parser_set_input_string(&parser_, start, document.size());
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { yaml_parser_delete(&parser_); }

  // Nothing at the end of a mapping, a sequence or the text.
  std::optional<Yaml> node(unsigned depth = 0) {
    constexpr unsigned deepest = 32;
    if (depth > deepest) throw nir::Error("invalid YAML: it nests too deeply");
    Yaml result;
    switch (next_event(result.text)) {
      case YAML_STREAM_START_EVENT:
      case YAML_DOCUMENT_START_EVENT: return node(depth);
      case YAML_SCALAR_EVENT: return result;
      case YAML_SEQUENCE_START_EVENT:
        while (std::optional<Yaml> item = node(depth + 1))
          result.children.push_back(std::move(*item));
        return result;
      case YAML_MAPPING_START_EVENT:
        while (std::optional<Yaml> key = node(depth + 1))
          result.children.emplace_back(node(depth + 1).value_or(Yaml())).key = std::move(key->text);
        return result;
      default: return std::nullopt;
    }
  }

 private:
  yaml_event_type_t next_event(std::string& scalar) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser_, &event) == 0)
      throw nir::Error(util::concat("invalid YAML: ", parser_.problem ? parser_.problem : "?"));
    const yaml_event_type_t type = event.type;
    if (type == YAML_SCALAR_EVENT)
      scalar.assign(reinterpret_cast<char*>(event.data.scalar.value), event.data.scalar.length);
    yaml_event_delete(&event);
    return type;
  }

  yaml_parser_t parser_{};
};

}  // namespace

Yaml Yaml::parse(std::string_view document) { return Parser(document).node().value_or(Yaml()); }

const Yaml& Yaml::operator[](std::string_view name) const {
  static const Yaml absent;
  const auto found = std::ranges::find(children, name, &Yaml::key);
  return found != children.end() ? *found : absent;
}

uint32_t Yaml::number() const {
  const std::optional<uint64_t> value = text.empty() ? 0 : util::parse_count(text);
  if (!value || *value > UINT32_MAX)
    throw nir::Error(util::concat("invalid YAML: ", key, " is '", text, "'"));
  return static_cast<uint32_t>(*value);
}

}  // namespace indium::intel
