.PHONY: build test lint mutate bench wine dist

COMMANDS  := ./cmd/mutate ./cmd/probes ./cmd/guard ./cmd/drain
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
VERSION   ?= $(shell git describe --tags --always --dirty)

build:
	go build -o bin/ $(COMMANDS)

test:
	go test ./...

lint:
	golangci-lint run ./...
	for os in linux darwin windows; do GOOS=$$os go vet ./... || exit 1; done

mutate:
	go run ./cmd/mutate run "$$(.ci/killers)"

# MODULES names more folders for BenchmarkRun, with commas between them.
bench:
	go test -run '^$$' -bench . -benchtime 1x -timeout 0 ./cmd/mutate -modules '$(MODULES)'
	go test -run '^$$' -bench . -timeout 0 -p 1 ./mutants/... ./drain/... ./guard/... ./cmd/guard

# This runs the code for Windows on Linux. The first run takes many minutes. See docs/platforms.md.
wine:
	internal/ci/wine/run

# Windows gets a zip, and the others a tar.gz. The docs keep their places, so that their links work.
dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=redhanded-$(VERSION)-$$os-$$arch; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build -trimpath -o dist/$$name/ \
			-ldflags '-s -w -X github.com/redhanded-go/redhanded/internal/version.release=$(VERSION)' $(COMMANDS); \
		cp -R LICENSE README.md docs dist/$$name/; \
		if [ $$os = windows ]; then (cd dist && zip -qr $$name.zip $$name); else tar -C dist -czf dist/$$name.tar.gz $$name; fi; \
		rm -r dist/$$name; \
	done
