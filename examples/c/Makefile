CFLAGS = -std=c11 -Os -Wall -Wextra -Werror
# Without the stack size, every instance would start with 16 MiB of memory.
LDFLAGS = -mexec-model=reactor -s -Wl,-z,stack-size=262144

policy.wasm: memory_ratio.c bindings/policy.c
	zig cc -target wasm32-wasi $(CFLAGS) $(LDFLAGS) $^ bindings/policy_component_type.o -o $@

bindings/policy.c: wit/policy.wit world.wit
	wit-bindgen c wit world.wit --world example:memory-ratio/memory-ratio --out-dir bindings --rename-world policy \
		--rename tenon:policy/types@1.0.0=tenon \
		--rename tenon:policy/metadata@1.0.0=metadata \
		--rename tenon:policy/instances@1.0.0=instances

.PHONY: clean
clean:
	rm -rf bindings policy.wasm
