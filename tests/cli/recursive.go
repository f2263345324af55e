// Writes its own cpu, heap, mutex and goroutine profiles, with recursion and inlined calls in each.
package main

import (
	"log"
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"
)

var kept [][]byte

// Runs at the bottom of the recursion.
var bottom func()

func keep(size int) { kept = append(kept[:len(kept)%64], make([]byte, size)) }

func even(n int) int {
	if n < 2 {
		if bottom != nil {
			bottom()
		}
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

	runtime.SetMutexProfileFraction(1)
	var lock sync.Mutex
	bottom = func() {
		lock.Lock()
		time.Sleep(time.Millisecond)
		lock.Unlock()
	}
	for i := 0; i < 4; i++ {
		go even(20)
	}
	even(5)
	for _, name := range []string{"mutex", "goroutine"} {
		must(pprof.Lookup(name).WriteTo(create(name+".pprof"), 0))
	}
}
