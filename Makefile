# make run and make test work from a fresh clone: they install what is missing, and say so first.

# Debian keeps nginx and ldconfig off an ordinary user's PATH.
export PATH := $(PATH):/usr/sbin:/sbin

.PHONY: run build test test-gpu soak bench lint apidiff cuprobe dist clean

run: build
	@scripts/setup.sh run
	bin/gpurepro serve --install-packages

build:
	CGO_ENABLED=0 go build -trimpath -o bin/gpurepro .

test:
	@scripts/setup.sh test
	go test -timeout 45m $(TESTFLAGS) ./...

test-gpu:
	@scripts/setup.sh gpu
	GPUREPRO_TEST_GPU=1 go test -count=1 -p 1 -timeout 30m -v -run OnAGPU ./...

soak:
	@scripts/setup.sh run
	go test -count=1 -timeout 2h -v -run Soak ./e2e -soak.runs=200

bench:
	@scripts/setup.sh run
	go test -p 1 -timeout 2h -run '^$$' -bench . -benchtime 1x ./e2e ./web ./runner ./runner/internal/packages

lint:
	@scripts/setup.sh lint
	! gofmt -l $$(git ls-files '*.go') | grep .
	go vet ./...
	go tool staticcheck ./...
	go test -count=1 -run '^TestStyle$$' .
	go tool templ generate -check
	npm run --silent check
	shellcheck .ci/run $$(git ls-files '*.sh')

apidiff:
	scripts/apidiff.sh

cuprobe:
	scripts/cuprobe.sh bin/gpurepro-cuprobe

dist:
	scripts/dist.sh

clean:
	rm -rf bin dist
