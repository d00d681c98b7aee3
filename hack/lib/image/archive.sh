# shellcheck shell=bash
# Image archives that are rebuilt only when their input changes.

fingerprint() { find "$@" -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum; }

# update_archive NAME ARCHIVE FINGERPRINT BUILDAH_ARGUMENT...
update_archive() {
  local name=$1 archive=$2 fingerprint=$3
  shift 3
  mkdir -p "$(dirname "$archive")"
  {
    flock 9
    [[ ! -s $archive || ! -e $archive.input || $(<"$archive.input") != "$fingerprint" ]] || return 0
    say "Building the image $name"
    : >"$archive.new" # created here, so that it does not belong to root
    as_root "$PROJECT/hack/lib/image/build" "$name" "$archive.new" "$@"
    mv "$archive.new" "$archive"
    echo "$fingerprint" >"$archive.input"
  } 9>"$archive.lock"
}
