name: test
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
  schedule: [{cron: "0 3 * * 0"}]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: ${{ github.event_name == 'schedule' && 240 || 120 }}
    # hack/tools installs Debian's packages. The sandbox needs namespaces, cgroups, kernel modules,
    # a first process that reaps orphans, and folders that can hold overlay mounts.
    container:
      image: debian:12
      options: >-
        --privileged --init --cgroupns=host
        --volume /lib/modules:/lib/modules:ro --volume /var/local --volume /cache
    env:
      JAVA_HOME: /usr/lib/jvm/java-17-openjdk-amd64
      PORTICO_CACHE: /cache
    steps:
      - run: apt-get update && apt-get install --yes curl g++ git kmod make maven openjdk-17-jdk-headless zlib1g-dev
      # The upgrade test builds the first release from the history.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      # The checkout belongs to the runner's user, and this container runs as root.
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: ${{ github.event_name == 'schedule' && 'make test-full' || '.ci/run' }}
      - name: Install from the bundle, upgrade and uninstall
        if: startsWith(github.ref, 'refs/tags/')
        run: make test-bundle test-upgrade && make test-e2e SLOW= ONLY=InstallationE2E
      # After the tests, because it puts its own Java first on PATH.
      - uses: graalvm/setup-graalvm@v1
        with:
          distribution: mandrel
          java-version: "25"
          set-java-home: "false"
          github-token: ${{ github.token }}
      - run: make native-smoke
      - if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: test-logs
          path: |
            target/test-logs
            target/*-reports
