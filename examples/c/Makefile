# PyPI's Zig is named python-zig.
ZIG ?= $(or $(shell command -v zig || command -v python-zig || command -v .venv/bin/python-zig), \
	$(error Zig is not installed; run `python3 -m venv .venv && .venv/bin/pip install ziglang==0.17.1` in $(CURDIR)))
WIT_BINDGEN ?= $(or $(shell command -v wit-bindgen), \
	$(error wit-bindgen is not installed; run `cargo install --locked wit-bindgen-cli@0.63.0`))

CFLAGS = -std=c11 -Os -Wall -Wextra -Werror
# Without the stack size, every instance would start with 16 MiB of memory.
LDFLAGS = -mexec-model=reactor -s -Wl,-z,stack-size=262144

policy.wasm: memory_ratio.c bindings/policy.c
	"$(ZIG)" cc -target wasm32-wasi $(CFLAGS) $(LDFLAGS) $^ bindings/policy_component_type.o -o $@

bindings/policy.c: wit/policy.wit world.wit
	"$(WIT_BINDGEN)" c wit world.wit --world example:memory-ratio/memory-ratio --out-dir bindings --rename-world policy \
		--rename tenon:policy/types@1.1.0=tenon \
		--rename tenon:policy/metadata@1.1.0=metadata \
		--rename tenon:policy/instances@1.1.0=instances

.PHONY: clean
clean:
	rm -rf bindings policy.wasm
