// Go calls C, which calls Go again.
package main

// void c_outer(void);
import "C"

var sink uint64

// The first call moves the goroutine's stack while C frames still point into the old one.
//
//go:noinline
func grow(depth int) uint64 {
	var pad [64]uint64
	if depth > 0 {
		pad[depth%64] = grow(depth - 1)
	}
	return pad[sink%64]
}

//go:noinline
func goSpin() {
	for i := 0; i < 1000000; i++ {
		sink = sink*6364136223846793005 + 1
	}
}

//export goCallback
func goCallback() {
	sink += grow(100)
	goSpin()
}

//go:noinline
func callC(done chan bool) {
	C.c_outer()
	done <- true
}

func main() {
	for done := make(chan bool); ; <-done {
		go callC(done)
	}
}
