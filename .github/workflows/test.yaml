name: test
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # hack/tools installs Debian's packages, and the sandbox needs namespaces and cgroups.
    container:
      image: debian:12
      options: --privileged --cgroupns=host --volume /var/local --volume /cache
    env:
      PORTICO_CACHE: /cache
    steps:
      - run: apt-get update && apt-get install --yes curl g++ git make maven openjdk-17-jdk-headless zlib1g-dev
      - uses: actions/checkout@v4
      - uses: graalvm/setup-graalvm@v1
        with:
          distribution: mandrel
          java-version: "25"
          set-java-home: "false"
          github-token: ${{ github.token }}
      - run: .ci/run
      - run: make native-smoke
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: test-logs
          path: target/test-logs
