MVN := mvn --batch-mode --no-transfer-progress
# These run with no network, so Maven must have everything already.
FAILSAFE := $(MVN) --offline failsafe:integration-test failsafe:verify
ISOLATED := REAL_JAVA_HOME=$(JAVA_HOME) $(FAILSAFE) -Djvm=$(CURDIR)/hack/lib/fork/bin/java
SANDBOX := PORTICO_SANDBOX=test hack/sandbox
SLOW := -DexcludedGroups=slow
NATIVE := PORTICO_EXECUTABLE=$(CURDIR)/target/portico
IMG ?= localhost/portico:dev
NAMESPACE := portico-system
RUNTIME := native
SEED := random
MINUTES := 20
SMOKE := ExecutableIT,KubeconfigIT,KeyPairFormsIT,HaproxyCommandIT,NginxIngressIT,GcpRecipesIT,CausesIT,LiveCommandsIT,MigrateIT,ExternalIpTrafficIT

# $(call in-sandbox,OPTIONS OF UP,COMMAND)
in-sandbox = $(SANDBOX) down; trap '$(SANDBOX) down' EXIT; trap 'exit 1' INT TERM; \
  $(SANDBOX) up --nodes 3 --no-kube-proxy $(1) && $(SANDBOX) exec $(2)

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help build native image deploy fmt generate bundle demo test test-full lint test-unit test-api test-e2e \
  test-bundle test-upgrade soak native-test native-smoke bench clean compile-tests

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build target/quarkus-app/quarkus-run.jar
	$(MVN) --quiet package -Dmaven.test.skip

native: target/portico ## Build the native executable, target/portico

target/portico: pom.xml $(shell find src/main)
	hack/native

image: $(if $(filter jvm,$(RUNTIME)),build,native) ## Build the image IMG (RUNTIME=jvm for the JVM)
	hack/image $(RUNTIME) $(IMG)

deploy: ## Install the image IMG in NAMESPACE of the current cluster
	hack/deploy $(IMG) $(NAMESPACE)

fmt: ## Format the Java code
	$(MVN) --quiet spotless:apply

generate: build ## Write crds/ from the Java types, and from them olm-bundle/ and docs/api.md
	hack/generate
	hack/bundle
	hack/api-reference

bundle: ## Write olm-bundle/ from crds/, kubernetes/ and examples/
	hack/bundle

demo: ## Serve the examples from a sandbox cluster on this machine
	hack/demo

test: lint test-unit test-api test-e2e ## Run every check and test but the slow ones

test-full: SLOW :=
test-full: test test-bundle test-upgrade ## Also run the slow tests

lint: ## Check format, style, scripts, workflows and alerts
	hack/lint
	$(MVN) --quiet spotless:check checkstyle:check

test-unit: ## Run Error Prone and the unit tests, and check that generated files are current
	$(MVN) package
	hack/generate --check
	hack/bundle --check
	hack/api-reference --check

test-api: compile-tests ## Test against a real kube-apiserver, HAProxy and kernel (ONLY=NameIT picks some)
	hack/isolated true
	$(ISOLATED) $(SLOW) -DforkCount=2 -Dit.test='$(or $(ONLY),*IT)'

test-e2e: compile-tests ## Test in a sandbox cluster (ONLY=NameE2E picks some)
	$(call in-sandbox,--dual-stack,$(FAILSAFE) $(SLOW) -Dit.test='$(or $(ONLY),*E2E)')

test-bundle: compile-tests ## Test in a sandbox that has only what the OLM bundle installs
	export PORTICO_NAMESPACE=operators PORTICO_FROM_BUNDLE=true; \
	  $(call in-sandbox,,$(FAILSAFE) -DexcludedGroups=slow -Dit.test='$(or $(ONLY),*E2E)')

test-upgrade: compile-tests ## Upgrade from the first release: on gcp, and in a sandbox under traffic
	hack/first-release image
	hack/image $(if $(PORTICO_EXECUTABLE),native,jvm)
	hack/isolated true
	$(ISOLATED) -Dit.test=GcpUpgrade,ChangedIngressesUpgrade
	$(call in-sandbox,--no-cloud --bare,$(FAILSAFE) -Dit.test=SandboxUpgrade)

soak: compile-tests ## Make random changes under faults for MINUTES (SEED=N repeats a run)
	$(call in-sandbox,,$(FAILSAFE) -Dit.test=SoakE2E -Dsoak.seed=$(SEED) -Dsoak.minutes=$(MINUTES))

native-test: native-smoke ## Run native-smoke, test-api and test-e2e with the native executable
	$(NATIVE) $(MAKE) test-api test-e2e

native-smoke: native ## Run one test of each part with the native executable
	$(NATIVE) $(MAKE) test-api SLOW= ONLY=$(SMOKE)

bench: native ## Measure the native executable beside its peers (ONLY=name picks one)
	$(NATIVE) hack/bench $(ONLY)

clean: ## Remove target/
	rm -rf target

# One real unit test makes Maven fetch the JUnit launcher, and -DskipITs the plugin.
compile-tests:
	$(MVN) --quiet package failsafe:integration-test -DskipITs -Dtest=StoredNamesTest
	rm -f target/failsafe-reports/failsafe-summary.xml
