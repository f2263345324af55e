package main

const block = 64 << 10

var (
	kept    [][]byte
	dropped []byte
)

// Inlined into both callers.
func allot() []byte {
	return make([]byte, block)
}

//go:noinline
func leak(mebibytes int) {
	for i := 0; i < mebibytes<<20/block; i++ {
		kept = append(kept, allot())
	}
}

//go:noinline
func churn(mebibytes int) {
	for i := 0; i < mebibytes<<20/block; i++ {
		dropped = allot()
	}
}

//go:noinline
func descend(depth int, then func()) {
	if depth == 0 {
		then()
		return
	}
	descend(depth-1, then)
}

// Allocates 64 bytes under each of 2^depth different stacks.
//
//go:noinline
func branch(depth int) {
	if depth == 0 {
		dropped = make([]byte, 64)
		return
	}
	branch(depth - 1)
	branch(depth - 1)
}
