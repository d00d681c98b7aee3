# shellcheck shell=bash
# Gets images onto the nodes.

build_portico() {
  if [[ -n ${PORTICO_EXECUTABLE:-} ]]; then
    [[ $PORTICO_EXECUTABLE -ef $PROJECT/target/portico ]] || die "the image takes only target/portico as PORTICO_EXECUTABLE"
    "$PROJECT/hack/image" native
    return
  fi
  local jar=$PROJECT/target/quarkus-app/quarkus-run.jar
  if [[ ! -e $jar || -n $(find "$PROJECT"/{pom.xml,src/main} -newer "$jar" -print -quit) ]]; then
    say "Building Portico"
    quietly make -C "$PROJECT" build || die "make build failed"
  fi
  "$PROJECT/hack/image"
}

# load_image ARCHIVE: into every node at once.
load_image() {
  local socket import imports=()
  for socket in "$CLIENT"/node*.sock; do
    quietly ctr --address "$socket" --namespace k8s.io images import "$1" &
    imports+=($!)
  done
  for import in "${imports[@]}"; do wait "$import" || die "could not load $1"; done
}
