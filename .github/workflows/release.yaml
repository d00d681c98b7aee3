name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  test:
    uses: ./.github/workflows/test.yaml
  publish:
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      - name: Check that the tag is the project's version
        run: |
          grep --line-regexp "  name: portico.$GITHUB_REF_NAME" olm-bundle/manifests/portico.clusterserviceversion.yaml
      # In Quarkus's Mandrel container, whose C library is older than the image's.
      - name: Build and push the image
        run: |
          repository=ghcr.io/${GITHUB_REPOSITORY,,}
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          make image IMG="$repository:$GITHUB_REF_NAME"
          # The tests ran an executable from another toolchain.
          docker run --rm "$repository:$GITHUB_REF_NAME" --version
          for output in json yaml; do
            target/portico plan -f examples --ignore SecretNotFound -o "$output"
          done
          docker push "$repository:$GITHUB_REF_NAME"
          {
            # By digest, so that the image can be mirrored.
            echo "IMG=$(docker inspect --format '{{index .RepoDigests 0}}' "$repository:$GITHUB_REF_NAME")"
            echo "BUNDLE_IMG=$repository-bundle:$GITHUB_REF_NAME"
            echo "CATALOG_IMG=$repository-catalog:latest"
          } >>"$GITHUB_ENV"
      - name: Build and push the bundle and the catalog
        run: |
          hack/bundle
          docker build --file olm-bundle/bundle.Dockerfile --tag "$BUNDLE_IMG" olm-bundle
          docker build --file olm-bundle/catalog.Dockerfile --tag "$CATALOG_IMG" olm-bundle
          docker push "$BUNDLE_IMG"
          docker push "$CATALOG_IMG"
      - name: Publish the command and the manifests
        run: |
          mkdir target/release
          cp target/portico target/release/portico-linux-amd64
          cp olm-bundle/subscription.yaml olm-bundle/flow-schema.yaml target/release/
          hack/manifests "$IMG" >target/release/install.yaml
          (cd target/release && sha256sum portico-linux-amd64 ./*.yaml >SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --generate-notes target/release/*
