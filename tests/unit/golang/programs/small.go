package main

import "runtime"

var kept []byte

func inner() { kept = make([]byte, 1<<20) }

//go:noinline
func outer() { inner() }

//go:noinline
func leaf() int { return len(kept) }

func main() {
	go outer()
	runtime.MemProfile(nil, leaf() == 0)
}
