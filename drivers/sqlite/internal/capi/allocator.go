package capi

import (
	"unsafe"

	"modernc.org/libc"
	"modernc.org/memory"
	sqlite3 "modernc.org/sqlite/lib"
)

// SQLite's usual allocator keeps a freed block of each size for reuse. A heap limit does
// not count those, and after a few long values they take more memory than it allows.
// The allocator in this file gives large blocks back to the system.

const (
	largeBlock = 4 << 20
	sizeHeader = 8 // the bytes before each block, which hold its size
)

// allocator needs no lock: SQLite holds one of its own while it counts its memory.
var allocator memory.Allocator

// memoryMethods are described at https://sqlite.org/c3ref/mem_methods.html.
func memoryMethods() sqlite3.Tsqlite3_mem_methods {
	return sqlite3.Tsqlite3_mem_methods{
		FxMalloc: cFunction(allocate), FxRealloc: cFunction(reallocate), FxFree: cFunction(free),
		FxSize: cFunction(blockSize), FxRoundup: cFunction(roundUp), FxInit: cFunction(startAllocator),
	}
}

func allocate(_ *libc.TLS, size int32) uintptr {
	start, err := allocator.UintptrMalloc(int(size) + sizeHeader)
	if err != nil {
		return 0
	}
	*at[int32](start) = size
	return start + sizeHeader
}

func reallocate(tls *libc.TLS, block uintptr, size int32) uintptr {
	before := blockSize(tls, block)
	start, err := allocator.UintptrRealloc(block-sizeHeader, int(size)+sizeHeader)
	if err != nil {
		return 0
	}
	if start+sizeHeader != block {
		giveBack(before)
	}
	*at[int32](start) = size
	return start + sizeHeader
}

func free(tls *libc.TLS, block uintptr) {
	size := blockSize(tls, block)
	_ = allocator.UintptrFree(block - sizeHeader) // SQLite has no way to hear of a failure
	giveBack(size)
}

func giveBack(freed int32) {
	if freed >= largeBlock {
		_ = allocator.Trim() // after a failure the memory is only kept for reuse
	}
}

func blockSize(_ *libc.TLS, block uintptr) int32 { return *at[int32](block - sizeHeader) }
func roundUp(_ *libc.TLS, size int32) int32      { return (size + 7) &^ 7 }
func startAllocator(*libc.TLS, uintptr) int32    { return sqlite3.SQLITE_OK }

// UseOwnAllocator also has SQLite count its memory. It fails once SQLite has started.
func UseOwnAllocator(tls *libc.TLS) (ok bool) {
	configure := func(option int32, value any) bool {
		arguments := libc.NewVaList(value)
		defer libc.Xfree(tls, arguments)
		return sqlite3.Xsqlite3_config(tls, option, arguments) == sqlite3.SQLITE_OK
	}
	const size = int(unsafe.Sizeof(sqlite3.Tsqlite3_mem_methods{}))
	methods := tls.Alloc(size) // SQLite copies them
	defer tls.Free(size)
	*at[sqlite3.Tsqlite3_mem_methods](methods) = memoryMethods()
	return configure(sqlite3.SQLITE_CONFIG_MEMSTATUS, int32(1)) && configure(sqlite3.SQLITE_CONFIG_MALLOC, methods)
}
