#include "drivers/vulkan/manifests.hpp"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "util/debug.hpp"
#include "util/file.hpp"
#include "util/system.hpp"

namespace indium::vulkan {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name, const std::string& otherwise = "") {
  const std::string_view value = util::setting(name);
  return value.empty() ? otherwise : std::string(value);
}

std::string chosen_places() { return variable("VK_DRIVER_FILES", variable("VK_ICD_FILENAMES")); }

std::string usual_places() {
  const std::string home = variable("HOME");
  const std::string roots =
      util::concat(variable("XDG_CONFIG_HOME", home.empty() ? "" : home + "/.config"), ':',
                   variable("XDG_CONFIG_DIRS", "/etc/xdg"),
                   ":/etc:", variable("XDG_DATA_HOME", home.empty() ? "" : home + "/.local/share"),
                   ':', variable("XDG_DATA_DIRS", "/usr/local/share:/usr/share"));
  std::string places = variable("VK_ADD_DRIVER_FILES");
  for (const std::string_view root : util::split(roots, ':'))
    places += util::concat(':', root, "/vulkan/icd.d");
  return places;
}

// A place is a manifest or a folder of them.
std::vector<fs::path> manifests_at(const fs::path& place) {
  if (place.extension() == ".json") return {place};
  std::vector<fs::path> manifests;
  std::error_code error;
  for (fs::directory_iterator entry(place, error), end; entry != end; entry.increment(error))
    if (entry->path().extension() == ".json") manifests.push_back(entry->path());
  std::ranges::sort(manifests);
  return manifests;
}

std::string library_in(const fs::path& manifest) {
  const auto refuse = [&](std::string_view reason) {
    util::debug(util::Debug::Drivers, "vulkan: ", manifest.string(), ": ", reason);
    return "";
  };
  const util::File file = util::File::open(manifest, O_RDONLY);
  const std::optional<util::Bytes> text = file ? file.read_to_end() : std::nullopt;
  if (!text) return refuse(util::last_error());
  try {
    const fs::path library =
        nlohmann::json::parse(util::text_of(*text)).at("ICD").at("library_path").get<std::string>();
    return library.has_parent_path() ? manifest.parent_path() / library : library;
  } catch (const nlohmann::json::exception& error) {
    return refuse(error.what());
  }
}

}  // namespace

bool drivers_are_chosen() { return !chosen_places().empty(); }

std::vector<std::string> find_driver_libraries() {
  const std::string places = drivers_are_chosen() ? chosen_places() : usual_places();
  std::vector<std::string> libraries;
  for (const std::string_view place : util::split(places, ':'))
    for (const fs::path& manifest : manifests_at(place))
      if (std::string library = library_in(manifest);
          !library.empty() && std::ranges::count(libraries, library) == 0)
        libraries.push_back(std::move(library));
  return libraries;
}

}  // namespace indium::vulkan
