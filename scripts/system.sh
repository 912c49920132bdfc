# Throw-away Debian systems in folders. Sourced by bash, after common.sh.

host_release() { (. /etc/os-release && echo "$VERSION_CODENAME"); }

# The mirror from which this machine takes Debian.
debian_mirror() {
  [ -n "$(apt-get indextargets)" ] || update_package_lists
  apt-get indextargets --format '$(REPO_URI)' "Codename: $(host_release)" 'Origin: Debian' | sed -n 1p
}

# Usage: make_system FOLDER RELEASE [PACKAGE]
# A folder that holds a system already is kept as it is.
make_system() {
  if [ "$1" -ef / ]; then
    echo "The folder must be a throw-away system, not this one" >&2
    exit 2
  fi
  # debootstrap removes its own folder last.
  [ ! -f "$1/etc/debian_version" ] || [ -d "$1/debootstrap" ] || return 0
  install_packages debootstrap
  as_root debootstrap --variant=minbase ${3:+"--include=$3"} "$2" "$1" "$(debian_mirror)" >&2
}

# Usage: in_system FOLDER COMMAND...
# Runs COMMAND there as root, with the checkout read-only at /indium. The mounts end with it.
in_system() {
  as_root unshare --mount sh -ec '
    for folder in dev proc sys; do mount --rbind "/$folder" "$0/$folder"; done
    mkdir -p "$0/indium"
    mount --bind --read-only "$1" "$0/indium"
    shift
    exec chroot "$0" "$@"' "$1" "$root" \
    env -i HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8 "${@:2}"
}
