# What scripts/run, scripts/test and .ci/run share. Sourced by bash.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

is_debian() {
  command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

update_package_lists() {
  [ -n "${package_lists_updated:-}" ] || as_root apt-get update -qq >&2
  package_lists_updated=yes
}

# Installs those of its arguments that are missing, where the packages are Debian's.
install_packages() {
  is_debian || return 0
  local package missing=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
      missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing ${missing[*]}" >&2
  update_package_lists
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# Sets llvm to the version of the SPIR-V translator that is installed, or else the newest on offer.
choose_llvm() {
  llvm=$(pkg-config --modversion LLVMSPIRVLib 2>/dev/null | cut -d. -f1) || true
  [ -z "$llvm" ] || return 0
  update_package_lists
  llvm=$(apt-cache search --names-only '^libllvmspirvlib-(1[5-9]|2[0-2])-dev$' |
    cut -d- -f2 | sort -n | tail -1)
  [ -n "$llvm" ] || explain_requirements
}

install_build_packages() {
  is_debian || return 0
  choose_llvm
  # After Debian 13, spirv-tools holds only the commands.
  pkg-config --exists SPIRV-Tools 2>/dev/null ||
    install_packages $(apt-cache search --names-only '^spirv-tools-dev$' | cut -d' ' -f1)
  install_packages g++ ccache meson ninja-build pkg-config python3 catch2 \
    "llvm-$llvm-dev" "libclang-$llvm-dev" "libclang-cpp$llvm-dev" "libllvmspirvlib-$llvm-dev" \
    "libclc-$llvm" spirv-tools spirv-headers libsleef-dev libxxhash-dev opencl-headers \
    ocl-icd-opencl-dev libdrm-dev libyaml-dev libvulkan-dev nlohmann-json3-dev libegl-dev libgl-dev
}

# Intel's compiler, assembler and driver, for the Intel simulator. Debian 13 has none of them.
install_intel_packages() {
  is_debian || return 0
  local packages=(intel-opencl-icd libigdfcl-dev libigc-dev)
  ! dpkg-query --status "${packages[@]}" >/dev/null 2>&1 || return 0
  [ -n "$(apt-get indextargets)" ] || update_package_lists
  [ -n "$(apt-cache search --names-only '^intel-opencl-icd$')" ] || return 0
  install_packages "${packages[@]}"
}

fetched_mesa=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/indium-mesa

# The folder with the manifests of the Mesa that scripts/sim uses.
mesa_manifests() {
  if [ -d "$fetched_mesa" ]; then echo "$fetched_mesa/icd.d"; else echo /usr/share/vulkan/icd.d; fi
}

# Unpacks the Vulkan drivers from the release's backports. It changes nothing in the system.
fetch_mesa() {
  local release mirror work options
  release=$(. /etc/os-release && echo "$VERSION_CODENAME")
  update_package_lists
  mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $release" 'Origin: Debian' | sed -n 1p)
  mkdir -p "$(dirname "$fetched_mesa")"
  work=$(mktemp -d "$fetched_mesa.XXXXXX")
  mkdir -p "$work/lists/partial" "$work/mesa/icd.d"
  echo "deb $mirror $release-backports main" >"$work/sources.list"
  options=(-qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o APT::Sandbox::User="$(id -un)")
  echo "Fetching mesa-vulkan-drivers from $release-backports into $fetched_mesa" >&2
  (
    cd "$work"
    apt-get "${options[@]}" update
    apt-get "${options[@]}" download "mesa-vulkan-drivers/$release-backports"
    dpkg --extract ./*.deb files
    mv files/usr/lib/*/libvulkan_{lvp,radeon}.so mesa
    for manifest in files/usr/share/vulkan/icd.d/{lvp,radeon}_icd*; do
      sed 's#"[^"]*libvulkan_#"../libvulkan_#' "$manifest" >"mesa/icd.d/${manifest##*/}"
    done
    mv mesa "$fetched_mesa"
  ) >&2
  rm -r "$work"
}

# Mesa's Vulkan drivers, and the validation layer. Before Mesa 25, lavapipe gets loops wrong.
has_recent_mesa() {
  [ -d "$fetched_mesa" ] ||
    dpkg --compare-versions "$(dpkg-query -W -f '${Version}' mesa-vulkan-drivers)" ge 25
}

has_vulkan_packages() {
  [ -f /usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json ] && has_recent_mesa
}

install_vulkan_packages() {
  is_debian || return 0
  install_packages mesa-vulkan-drivers vulkan-validationlayers
  has_recent_mesa || fetch_mesa
}

# The clients that the tests run.
install_test_packages() {
  install_intel_packages
  install_packages python3-pyopencl python3-mako libclblast1 gdb csmith libcsmith-dev
  # RADV checks the AMD simulator.
  install_vulkan_packages
  install_packages glslang-tools
  install_packages xvfb xauth libgl1-mesa-dri libglx-mesa0 libegl-mesa0
}

# Installs the packages after the first argument in the folder that it names, unless that exists.
install_from_conda_forge() {
  if ! command -v micromamba >/dev/null; then
    echo "${*:2} comes from conda-forge: install micromamba first" >&2
    exit 2
  fi
  [ -d "$1/conda-meta" ] ||
    micromamba create --yes --quiet --prefix "$1" --channel conda-forge "${@:2}" >&2
}

explain_requirements() {
  cat >&2 <<'END'
Indium needs these, with their development files:
  a C++20 compiler, Meson 1.0, Ninja, pkg-config and Python 3
  LLVM, Clang (libclang-cpp) and SPIRV-LLVM-Translator, all of one version from 15 to 22
  SPIRV-Tools, SPIRV-Headers, SLEEF, libclc, libdrm, libyaml, xxHash and Catch2
  Vulkan-Headers, nlohmann/json, and the headers of EGL, OpenGL and Xlib
  the OpenCL headers and an ICD loader
END
  exit 1
}

# Builds the given targets, or all. Standard output is left to the command that follows.
build() {
  install_build_packages
  if [ ! -f "$root/build/build.ninja" ]; then
    meson setup "$root/build" "$root" >&2 || explain_requirements
  elif [ -s "$root/build/tests/left-out.txt" ] && [ /var/lib/dpkg/status -nt "$root/build/build.ninja" ]; then
    # What those tests need may be there now.
    ninja -C "$root/build" reconfigure >&2
  fi
  ninja -C "$root/build" -j "$(nproc)" "$@" >&2
}

# Builds in a folder other than build. The arguments after it configure a new one.
build_in() {
  [ -f "$1/build.ninja" ] || meson setup "$1" "$root" "${@:2}" >&2
  ninja -C "$1" -j "$(nproc)" >&2
}

# Runs the tests of the build in a folder, and counts them. The other arguments go to `meson test`.
test_in() {
  local log=$1/meson-logs/testlog.json status=0 passed failed skipped
  rm -f "$log"
  meson test -C "$1" --no-rebuild --print-errorlogs "${@:2}" || status=$?
  if [ -f "$log" ]; then
    read -r passed failed skipped < <("$root/scripts/tally" "$log")
    echo "$passed passed, $failed failed, $skipped skipped"
  fi
  return "$status"
}

# Clang 15's leak check now and then misreads a thread-local block that it tracks, and crashes.
asan_options=intercept_tls_get_addr=0

# Builds the given targets, or all, with Clang in build/asan (`address`) or build/tsan (`thread`).
build_sanitized() {
  local folder=$root/build/tsan sanitizers=thread flags='-gline-tables-only -D_GLIBCXX_ASSERTIONS'
  if [ "$1" = address ]; then
    folder=$root/build/asan
    sanitizers=address,undefined
    # The counters guide libFuzzer.
    flags+=' -fno-sanitize-recover=undefined -fsanitize-coverage=inline-8bit-counters,pc-table'
  fi
  install_build_packages
  choose_llvm
  install_packages "clang-$llvm"
  # Clang 15 brings its runtimes along.
  [ "$llvm" = 15 ] || install_packages "libclang-rt-$llvm-dev"
  if [ ! -f "$folder/build.ninja" ]; then
    CXX="ccache clang++-$llvm" meson setup "$folder" "$root" -Db_sanitize=$sanitizers \
      -Db_lundef=false -Doptimization=1 -Dcpp_args="$flags" >&2
  fi
  ninja -C "$folder" -j "$(nproc)" "${@:2}" >&2
}
