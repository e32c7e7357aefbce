# PyPI's Zig is named python-zig.
ZIG ?= $(or $(shell command -v zig || command -v python-zig || command -v .venv/bin/python-zig), \
	$(error Zig is not installed; run `python3 -m venv .venv && .venv/bin/pip install ziglang==0.17.1` in $(CURDIR)))
WIT_BINDGEN ?= $(or $(shell command -v wit-bindgen), \
	$(error wit-bindgen is not installed; run `cargo install --locked wit-bindgen-cli@0.63.0`))

# Zig defines NDEBUG when it optimises, which would remove every assert. The C library's report needs stderr.
CPPFLAGS = -I. -UNDEBUG -D__assert_fail=log_failed_assert
CFLAGS = -std=c11 -Os -Wall -Wextra
# Without the stack size, every instance would start with 16 MiB of memory.
LDFLAGS = -mexec-model=reactor -s -Wl,-z,stack-size=262144
INTERFACES = $(shell sed -n 's|^ *[a-z]*port tenon:policy/\(.*\)@.*|\1|p' world.wit)

policy.wasm: $(wildcard *.c *.h sdk/*) bindings/policy.c Makefile
	@"$(ZIG)" cc -target wasm32-wasi $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(filter %.c,$^) \
		bindings/policy_component_type.o -o $@

bindings/policy.c: wit/policy.wit world.wit
	@"$(WIT_BINDGEN)" c wit world.wit --world local:project/policy --out-dir bindings \
		--rename tenon:policy/types@1.1.0=tenon $(foreach name,$(INTERFACES),--rename tenon:policy/$(name)@1.1.0=$(name))

.PHONY: clean
clean:
	rm -rf bindings policy.wasm
