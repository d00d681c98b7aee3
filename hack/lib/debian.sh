# shellcheck shell=bash
# The Debian release of the image, which may be newer than this machine's.

# shellcheck disable=SC2034 # for the scripts that source this one
DEBIAN_VERSION=13
DEBIAN_CODENAME=trixie

# Prints a sources.list for that release, on the mirrors that apt uses here. Outside Debian it is empty.
debian_sources() {
  has apt-get || return 0
  local suffix mirror
  for suffix in '' -security; do
    # shellcheck disable=SC2016 # apt expands these
    mirror=$(apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' 'Component: main' |
      awk -v suite="^(bookworm|trixie)$suffix\$" '$1 ~ suite && !found++ { print $2 }')
    [[ -z $mirror ]] ||
      echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $DEBIAN_CODENAME$suffix main"
  done
}
