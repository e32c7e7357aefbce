CFLAGS = -std=c11 -Os -Wall -Wextra -Werror
# Without the stack size, every instance would start with 16 MiB of memory.
LDFLAGS = -mexec-model=reactor -s -Wl,-z,stack-size=262144
SOURCES = conformance.c config.c echo.c text.c sdk/tenon.c
INTERFACES = host metadata instances maintenance consolidation pricing limits

policy.wasm: $(SOURCES) $(wildcard *.h sdk/*.h) bindings/policy.c
	zig cc -target wasm32-wasi -I. $(CFLAGS) $(LDFLAGS) $(filter %.c,$^) bindings/policy_component_type.o -o $@

bindings/policy.c: wit/policy.wit
	wit-bindgen c wit --world policy --out-dir bindings --rename tenon:policy/types@1.1.0=tenon \
		$(foreach name,$(INTERFACES),--rename tenon:policy/$(name)@1.1.0=$(name))

.PHONY: clean
clean:
	rm -rf bindings policy.wasm
