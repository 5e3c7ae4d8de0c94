# Tests run on throwaway servers, unless ROWJSON_TEST_SERVERS names running ones:
#   ROWJSON_TEST_SERVERS='postgres=postgres://USER:PASSWORD@HOST/postgres mariadb=mysql://USER:PASSWORD@HOST/'

MODULES := . $(patsubst %/go.mod,%,$(wildcard drivers/*/go.mod examples/go.mod bench/go.mod))
RELEASE := 839fb66
NEXT_GO := go1.27.3
FUZZTIME := 10s

SERVERS := postgres mariadb
ALL_SERVERS := postgres15 postgres18 mariadb mysql trino
WITH_SERVERS := go run ./internal/testkit/servers/withservers

# Without the folder's path in what is compiled, every clone shares one build cache.
export GOFLAGS += -trimpath

# Tests mostly wait for servers, so more packages run at once than there are cores. "make lint" does the vetting.
TESTFLAGS := -count=1 -timeout=30m -p 3 -vet=off
# SQLite's translated C works on memory that the race detector cannot see, so instrumenting it only makes it slow.
# The driver itself is instrumented: the linker may give its copy of sync.Map's generic code to the whole program,
# and the detector would then report races that the map's atomics rule out.
RACE := -race -gcflags='modernc.org/...=-race=false -d=checkptr=0' -gcflags='modernc.org/sqlite=-d=checkptr=0' \
	-gcflags='github.com/ncruces/go-sqlite3-wasm/...=-race=false -d=checkptr=0'

TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/rowjson
LINT_VERSION := v2.15.0
LINT := $(TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint
APIDIFF_VERSION := v0.0.0-20261121134650-e1094eeca1b5
APIDIFF := $(TOOLS)/apidiff-$(APIDIFF_VERSION)/apidiff
VULNCHECK_VERSION := v1.10.0
VULNCHECK := $(TOOLS)/govulncheck-$(VULNCHECK_VERSION)/govulncheck
# The vulnerability database is a Go module too, so the check needs no network once that is in the module cache.
VULNDB := golang.org/x/vulndb@v0.0.0-20261105234957-e22db6528018

# $(call each,COMMAND) runs COMMAND in every module, and stops at the first failure.
each = for module in $(MODULES); do (cd $$module && $(1)) || exit; done

.PHONY: test test-race test-all test-clients test-next-go driver-suites cross lint apidiff pin-duckdb test-install bench fuzz

test: export ROWJSON_TEST_REQUIRE ?= $(SERVERS)
test:
	$(WITH_SERVERS) $(SERVERS) -- $(MAKE) -j2 test-race

test-all:
	ROWJSON_TEST_REQUIRE='postgres mariadb mysql trino' $(WITH_SERVERS) $(ALL_SERVERS) -- sh -c '$(MAKE) test && $(MAKE) test-next-go'

# These targets start no server.
test-race: $(MODULES:%=test-race/%)

test-race/%:
	cd $* && GORACE=atexit_sleep_ms=0 go test $(RACE) $(TESTFLAGS) ./...

test-next-go:
	GOTOOLCHAIN=$(NEXT_GO) go test $(TESTFLAGS) ./...

driver-suites:
	$(WITH_SERVERS) $(SERVERS) -- go test -v -tags driversuites $(TESTFLAGS) ./internal/testkit/driversuites

# Drives the built command with the official TypeScript clients of MCP.
test-clients:
	internal/testkit/clients/run

cross:
	for target in linux/amd64 darwin/arm64 windows/amd64; do \
		CGO_ENABLED=0 GOOS=$${target%/*} GOARCH=$${target#*/} go build ./... || exit; \
	done

# The second vet reaches the files behind a go1.27 build tag. govulncheck judges our dependencies
# on that Go too, so that its verdict does not depend on the patch release that is installed.
lint: $(LINT) $(VULNCHECK)
	@files=$$(gofmt -l .) && test -z "$$files" || { echo "gofmt fails on: $$files"; exit 1; }
	$(call each,go build -o /dev/null ./... && go vet ./...)
	GOTOOLCHAIN=$(NEXT_GO) go vet ./...
	$(call each,"$(LINT)" run --allow-parallel-runners ./...)
	go mod download $(VULNDB)
	GOTOOLCHAIN=$(NEXT_GO) "$(VULNCHECK)" -scan package -db "file://$$(go env GOMODCACHE)/$(VULNDB)/data/osv" ./...

$(VULNCHECK):
	GOBIN="$(@D)" go install golang.org/x/vuln/cmd/govulncheck@$(VULNCHECK_VERSION)

$(LINT):
	GOBIN="$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

# apidiff exits with 0 whatever it finds, so its report has to be empty. An option struct need not stay comparable.
apidiff: $(APIDIFF)
	@release=$$(mktemp -d) && trap 'rm -rf "$$release"' EXIT && module=$$(go list -m) && \
	git archive -o "$$release/tar" $(RELEASE) && tar -xf "$$release/tar" -C "$$release" && \
	(cd "$$release" && "$(APIDIFF)" -m -w api "$$module") && \
	broken=$$("$(APIDIFF)" -m -incompatible "$$release/api" "$$module") && \
	broken=$$(echo "$$broken" | sed '/old is comparable, new is not$$/d') && \
	if [ -n "$$broken" ]; then echo "$$broken"; exit 1; else echo "The API is compatible with $(RELEASE)."; fi

$(APIDIFF):
	GOBIN="$(@D)" go install golang.org/x/exp/cmd/apidiff@$(APIDIFF_VERSION)

# drivers/duckdb uses the root module's internal packages. With no tag to name, it requires a commit.
pin-duckdb:
	cd drivers/duckdb && go mod edit -require=$$(cd ../.. && go list -m)@$$(TZ=UTC git log -1 --abbrev=12 --date=format-local:%Y%m%d%H%M%S --format=v0.0.0-%cd-%h)

test-install:
	sh internal/testkit/promises/install.sh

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
