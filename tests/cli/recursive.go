// Writes cpu.pprof and heap.pprof of itself, with recursion and inlined calls in both.
package main

import (
	"log"
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

var kept [][]byte

func keep(size int) { kept = append(kept[:len(kept)%64], make([]byte, size)) }

func even(n int) int {
	if n < 2 {
		return n
	}
	if n == 12 {
		keep(1024)
	}
	return odd(n-1) + even(n-2)
}

func odd(n int) int { return even(n) + 1 }

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func create(name string) *os.File {
	file, err := os.Create(name)
	must(err)
	return file
}

func main() {
	runtime.MemProfileRate = 4096
	must(pprof.StartCPUProfile(create("cpu.pprof")))
	for start := time.Now(); time.Since(start) < time.Second; {
		even(25)
	}
	pprof.StopCPUProfile()
	runtime.GC()
	must(pprof.WriteHeapProfile(create("heap.pprof")))
}
