MVN := mvn --batch-mode --no-transfer-progress
# These run with no network, so Maven must have everything already.
FAILSAFE := $(MVN) --offline failsafe:integration-test failsafe:verify
SANDBOX := PORTICO_SANDBOX=test hack/sandbox
SLOW := -DexcludedGroups=slow

.DEFAULT_GOAL := help
.NOTPARALLEL:
.PHONY: help build fmt generate demo test test-full lint test-unit test-api test-e2e clean compile-tests

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build target/quarkus-app/quarkus-run.jar
	$(MVN) --quiet package -Dmaven.test.skip

fmt: ## Format the Java code
	$(MVN) --quiet spotless:apply

generate: build ## Write crds/ from the Java types
	hack/generate

demo: ## Serve the examples from a sandbox cluster on this machine
	hack/demo

test: lint test-unit test-api test-e2e ## Run every check and test but the slow ones

test-full: SLOW :=
test-full: test ## Also run the slow tests

lint: ## Check format, style and scripts
	hack/tools lint
	shellcheck -x .ci/run $$(grep -rlE '^#!/bin/|shellcheck shell' hack)
	$(MVN) --quiet spotless:check checkstyle:check

test-unit: ## Run Error Prone and the unit tests, and check that crds/ is current
	$(MVN) package
	hack/generate --check

test-api: compile-tests ## Test against a real kube-apiserver and HAProxy (ONLY=NameIT picks some)
	hack/isolated $(FAILSAFE) $(SLOW) -Dit.test='$(or $(ONLY),*IT)'

test-e2e: compile-tests ## Test in a sandbox cluster (ONLY=NameE2E picks some)
	$(SANDBOX) down
	trap '$(SANDBOX) down' EXIT; trap 'exit 1' INT TERM; $(SANDBOX) up --nodes 2 && \
	  $(SANDBOX) exec $(FAILSAFE) $(SLOW) -Dit.test='$(or $(ONLY),*E2E)'

clean: ## Remove target/
	rm -rf target

# One real unit test makes Maven fetch the JUnit launcher, and -DskipITs the plugin.
compile-tests:
	$(MVN) --quiet package failsafe:integration-test -DskipITs -Dtest=NamesTest
	rm -f target/failsafe-reports/failsafe-summary.xml
