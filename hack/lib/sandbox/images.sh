# shellcheck shell=bash
# Gets images onto the nodes.

build_portico() {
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
