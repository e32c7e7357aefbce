package tenon

// Memory shared with the host. Nothing here is freed, as every call has a fresh instance.

import (
	"runtime/debug"
	"strings"
	"unsafe"
)

const (
	pageSize = 64 << 10
	// The garbage collector sleeps below this size, which leaves it room in the sandbox's 64 MiB.
	heapLimit = 40 << 20
)

var (
	// The preview 1 adapter asks for two pages, its stack and its state, before Go has a heap.
	// The third absorbs alignment.
	adapterPages [3 * pageSize]byte
	// free is the rest of the block that allocations are cut from.
	free []byte
	// The host holds addresses that the collector cannot see, so their targets are kept here.
	retained []unsafe.Pointer
)

// A collection reads the clock, and the component model forbids calling the host from
// cabi_realloc. So none may start while a request is being copied in.
func init() {
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(heapLimit)
}

//go:wasmexport cabi_realloc
func reallocate(old unsafe.Pointer, oldSize, align, size uint32) unsafe.Pointer {
	// The adapter calls before package variables are initialised.
	if free == nil {
		free = adapterPages[:]
	}
	reserve(int(size + align))
	padding := -uint32(uintptr(unsafe.Pointer(&free[0]))) & (align - 1)
	block := free[padding:]
	free = block[size:]
	copy(block[:size], unsafe.Slice((*byte)(old), oldSize))
	return unsafe.Pointer(&block[0])
}

// reserve lets reallocate hand out size bytes without touching Go's heap.
func reserve(size int) {
	if len(free) < size {
		free = make([]byte, max(size, pageSize))
		retained = append(retained, unsafe.Pointer(&free[0]))
	}
}

// list is the canonical ABI's list<T>: a 32-bit address and a length.
type list[T any] struct{ address, length uint32 }

func (l list[T]) items() []T {
	if l.length == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Add(nil, l.address)), l.length)
}

func listOf[T any](items []T) list[T] {
	if len(items) == 0 {
		return list[T]{}
	}
	first := unsafe.Pointer(&items[0])
	retained = append(retained, first)
	return list[T]{uint32(uintptr(first)), uint32(len(items))}
}

// text is the canonical ABI's string.
type text list[byte]

func (t text) String() string {
	return unsafe.String((*byte)(unsafe.Add(nil, t.address)), t.length)
}

// textOf repairs invalid UTF-8, on which the host would trap.
func textOf(s string) text {
	return text(listOf([]byte(strings.ToValidUTF8(s, "\uFFFD"))))
}

// retain keeps a result alive until the host has read it.
func retain[T any](value T) unsafe.Pointer {
	retained = append(retained, unsafe.Pointer(&value))
	return unsafe.Pointer(&value)
}

func convert[From, To any](items []From, one func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = one(item)
	}
	return converted
}
