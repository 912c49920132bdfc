#include "tests/sim/core/file_tree.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "tests/sim/core/client.hpp"

namespace indium::sim {
namespace {

std::atomic<bool> tree_exists;
dev_t node_file_system;
ino_t node_inode;

void make_parents(const std::string& path) {
  for (size_t end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1))
    mkdir(path.substr(0, end).c_str(), 0700);
}

// Several processes may do this at once. They write the same bytes, and none truncates.
void make_file(const std::string& path, const std::string& text) {
  make_parents(path);
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0 || dprintf(file, "%s", text.c_str()) < 0) report({"cannot write " + path});
  close(file);
}

void make_link(const std::string& path, const std::string& target) {
  make_parents(path);
  if (symlink(target.c_str(), path.c_str()) != 0 && errno != EEXIST)
    report({"cannot link " + path});
}

void make_sysfs(const std::string& root, const Device& gpu) {
  const std::string pci = "devices/pci0000:00/" + gpu.pci_slot;
  const std::string folder = root + "/sys/" + pci + "/";
  make_file(folder + "uevent", "DRIVER=" + gpu.driver + "\nPCI_SLOT_NAME=" + gpu.pci_slot + "\n");
  for (const char* prefix : {"", "subsystem_"}) {
    make_file(folder + prefix + "vendor", hex(gpu.vendor_id) + "\n");
    make_file(folder + prefix + "device", hex(gpu.device_id) + "\n");
  }
  make_file(folder + "revision", hex(gpu.revision) + "\n");
  for (const auto& [name, text] : gpu.sysfs_files) make_file(folder + name, text);
  make_parents(root + "/sys/bus/pci/drivers/" + gpu.driver + "/");
  make_link(folder + "subsystem", "../../../bus/pci");
  make_link(folder + "driver", "../../../bus/pci/drivers/" + gpu.driver);

  for (const auto& [name, minor] : {std::pair{"card0", 0U}, {"renderD128", node_minor}}) {
    const std::string node = util::concat(pci, "/drm/", name);
    make_file(util::concat(root, "/sys/", node, "/uevent"),
              util::concat("DEVNAME=dri/", name, "\n"));
    make_link(util::concat(root, "/sys/", node, "/device"), "../../../" + gpu.pci_slot);
    make_link(util::concat(root, "/sys/class/drm/", name), "../../" + node);
    make_link(util::concat(root, "/sys/dev/char/", node_major, ":", minor), "../../" + node);
  }
}

const std::string* make_tree() {
  const auto* root = new std::string(setting("DIR"));
  if (root->empty()) {
    trace("error: INDIUM_SIM_DIR is not set; use scripts/sim");
    _exit(EXIT_FAILURE);
  }
  make_sysfs(*root, device());
  const std::string node = *root + "/dev/dri/renderD128";
  make_file(node, "");
  make_link(*root + "/dev/dri/by-path/pci-" + device().pci_slot + "-render", "../renderD128");
  struct stat status {};
  stat(node.c_str(), &status);
  node_file_system = status.st_dev;
  node_inode = status.st_ino;
  tree_exists = true;
  return root;
}

bool belongs_to_gpu(std::string_view path) {
  return path.starts_with("/dev/dri") || path.starts_with("/sys/class/drm") ||
         path.starts_with("/sys/dev/char/226:");
}

}  // namespace

Redirected::Redirected(const char* path) : path_(path) {
  if (path == nullptr || !belongs_to_gpu(path)) return;
  static const std::string* const root = make_tree();
  stand_in_ = *root + path;
}

bool has_file_tree() { return tree_exists; }

bool is_node(dev_t file_system, ino_t inode) {
  return tree_exists && inode == node_inode && file_system == node_file_system;
}

}  // namespace indium::sim
