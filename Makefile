# `make run` and `make test` need only rustup, a C compiler and make; see README.md.

ARGS ?= list

.PHONY: run demo install test lint docs dist bench toolchain build

## Lists your sessions. `make run ARGS='usage --by model'` runs any other command.
run: build
	@target/release/agents $(ARGS)

## The same, on the sample sessions in fixtures/.
demo: build
	@scripts/demo target/release/agents $(ARGS)

## By force, because cargo knows an installed 1.0 as another package.
install: toolchain
	cargo install --locked --force --path . --target-dir target

## The guests are tested apart: together, their macros' features would make cargo build wasmtime once more.
test: toolchain
	@scripts/install-test-tools
	cargo test --locked
	AGENTS_PORTABLE=1 cargo test --locked --test cli -- live:: follow:: observe::state dashboard::panes
	cargo test --locked --workspace --exclude 'agents-lens*' --target-dir target/guests

lint: toolchain
	scripts/lint

## Rewrites the SDK's bindings from wit/, and docs/commands.md from the program's help.
docs: toolchain
	UPDATE_DOCS=1 cargo test --locked -p agents-sdk --test bindings --target-dir target/guests
	UPDATE_DOCS=1 cargo test --locked --test cli reference

## The wheel, the npm packages and the archive of this platform, in dist/. Needs Python 3 and npm.
dist: toolchain
	scripts/dist

## Measures the binary of the packages. `make bench BENCH_ARGS=--no-growth` needs a tenth of the disk.
bench: dist
	python3 bench/run.py --binary target/$$(rustc --print host-tuple)/dist/agents $(BENCH_ARGS)

build: toolchain
	@cargo build --locked --release

toolchain:
	@rustup target list --installed 2>/dev/null | grep -q wasm32-wasip2 || { \
		rustup which rustc >/dev/null 2>&1 || rustup toolchain install; rustup target add wasm32-wasip2; }
