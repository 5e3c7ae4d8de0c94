# Tests run on throwaway servers, unless ROWJSON_TEST_SERVERS names running ones:
#   ROWJSON_TEST_SERVERS='postgres=postgres://USER:PASSWORD@HOST/postgres mariadb=mysql://USER:PASSWORD@HOST/'

MODULES := . $(patsubst %/go.mod,%,$(wildcard bench/go.mod examples/go.mod))
NEXT_GO := go1.27.3
TESTFLAGS := -count=1 -timeout=30m
FUZZTIME := 10s
WITH_SERVERS := go run ./internal/testkit/servers/withservers

LINT_VERSION := v2.15.0
LINT_DIR := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/rowjson/golangci-lint-$(LINT_VERSION)
LINT := $(LINT_DIR)/golangci-lint

# $(call each,COMMAND) runs COMMAND in every module, and stops at the first failure.
each = for module in $(MODULES); do (cd $$module && $(1)) || exit; done

.PHONY: test test-all test-race test-next-go cross lint bench fuzz

test:
	ROWJSON_TEST_REQUIRE='postgres mariadb' $(WITH_SERVERS) postgres mariadb -- $(MAKE) test-race

test-all:
	ROWJSON_TEST_REQUIRE='postgres mariadb mysql trino' \
		$(WITH_SERVERS) postgres15 postgres18 mariadb mysql trino -- $(MAKE) -j1 test-race test-next-go
	$(MAKE) cross

# test-race and test-next-go start no server.
test-race:
	$(call each,go test -race $(TESTFLAGS) ./...)

test-next-go:
	GOTOOLCHAIN=$(NEXT_GO) go test $(TESTFLAGS) ./...

cross:
	for target in linux/amd64 darwin/arm64 windows/amd64; do \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} go build ./... || exit; \
	done

# The second vet reaches the files behind a go1.27 build tag.
lint: $(LINT)
	@files=$$(gofmt -l .) && test -z "$$files" || { echo "gofmt fails on: $$files"; exit 1; }
	$(call each,go build -o /dev/null ./... && go vet ./...)
	GOTOOLCHAIN=$(NEXT_GO) go vet ./...
	$(call each,"$(LINT)" run --allow-parallel-runners ./...)

$(LINT):
	GOBIN="$(LINT_DIR)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

bench:
	cd bench && go run .

# go test fuzzes one target of one package at a time.
fuzz:
	@packages=$$(go list ./...) || exit; for package in $$packages; do \
		list=$$(go test -list '^Fuzz' $$package) || { echo "$$list"; exit 1; }; \
		for target in $$(echo "$$list" | grep '^Fuzz'); do \
			echo "$$package $$target"; \
			go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$package || exit; \
		done; \
	done
