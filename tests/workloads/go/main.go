// A Go program whose work, chosen by its argument, crosses the runtime's stack switches.
package main

import (
	"math/rand"
	"os"
	"time"
)

var sink uint64
var kept [][]byte

type cart struct{ items uint64 }

// Long enough that a processor cannot retire the whole loop at once, and so sample one place in it.
func mix(state uint64) uint64 {
	state = (state ^ state>>31) * 6364136223846793005
	return (state^state>>29)*6364136223846793005 + 1
}

//go:noinline
func (c *cart) total(rounds int) {
	state := c.items
	for i := 0; i < rounds; i++ {
		state = mix(mix(state))
	}
	sink = state
}

//go:noinline
func heavy(c *cart, unit int) { c.total(7 * unit) }

//go:noinline
func light(c *cart, unit int) { c.total(3 * unit) }

// Large allocations are made on the system stack.
//
//go:noinline
func allocate() { kept = append(kept[:0], make([]byte, 40000)) }

//go:noinline
func grow(depth int) uint64 {
	var pad [64]uint64
	pad[depth%64] = sink
	if depth > 0 {
		pad[0] = grow(depth - 1)
	}
	return pad[sink%64]
}

//go:noinline
func readClock() { sink += uint64(time.Now().UnixNano()) }

func main() {
	for c := new(cart); ; {
		switch os.Args[1] {
		case "split":
			// Rounds of uneven length do not fall in step with the sampler.
			unit := 20000 + rand.Intn(40000)
			heavy(c, unit)
			light(c, unit)
		case "allocate":
			allocate()
		case "grow":
			done := make(chan uint64)
			go func() { done <- grow(200) }()
			<-done
		case "clock":
			readClock()
		}
	}
}
