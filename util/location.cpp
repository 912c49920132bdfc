#include "util/location.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>

#include "util/text.hpp"

namespace indium::util {
namespace {

// Of the library or executable that holds this code. An upgrade may have removed the file.
std::string own_path() {
  static const char anchor = 0;
  Dl_info info;
  link_map* object = nullptr;
  dladdr1(&anchor, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  char path[PATH_MAX] = "";
  if (object != nullptr && object->l_name[0] != '\0')
    return realpath(object->l_name, path) != nullptr ? path : object->l_name;
  return readlink("/proc/self/exe", path, sizeof path - 1) > 0 ? path : "";
}

std::string_view parent_of(std::string_view path) { return path.substr(0, path.rfind('/')); }

}  // namespace

// A build tree is known by its folders' names. To search for one would lead out of an
// installation's prefix, to places where another user may write.
std::string locate_program(std::string_view built, std::string_view installed) {
  const std::string path = own_path();
  const std::string_view folder = parent_of(path);
  if (folder.ends_with("/frontend")) return concat(parent_of(folder), '/', built);
  std::string in_prefix = concat(folder, '/', installed);
  const bool is_two_down =
      folder.ends_with("/compiler/program") ||
      (parent_of(folder).ends_with("/tests") && access(in_prefix.c_str(), F_OK) != 0);
  return is_two_down ? concat(parent_of(parent_of(folder)), '/', built) : in_prefix;
}

}  // namespace indium::util
