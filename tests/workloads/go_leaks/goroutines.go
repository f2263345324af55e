package main

import (
	"sync"
	"syscall"
	"time"
)

type mailbox struct{ letters chan int }

// Inlined into its caller.
func (box mailbox) receive() int {
	return <-box.letters
}

//go:noinline
func awaitReply(started *sync.WaitGroup, box mailbox) {
	started.Done()
	box.receive()
}

//go:noinline
func strand(count int) {
	var started sync.WaitGroup
	started.Add(count)
	for i := 0; i < count; i++ {
		go awaitReply(&started, mailbox{make(chan int)})
	}
	started.Wait()
}

var turns int

//go:noinline
func spin() {
	for {
		turns++
	}
}

//go:noinline
func nap() {
	time.Sleep(time.Hour)
}

//go:noinline
func readPipe() {
	var ends [2]int
	syscall.Pipe(ends[:])
	for {
		syscall.Read(ends[0], make([]byte, 1))
	}
}

// One goroutine in each state, and some that have ended.
func mixed() {
	go spin()
	go nap()
	go readPipe()
	for i := 0; i < 50; i++ {
		go func() {}()
	}
}

//go:noinline
func leftInner(line chan int) { line <- 1 }

//go:noinline
func leftOuter(line chan int) { leftInner(line) }

//go:noinline
func rightInner(line chan int) { line <- 2 }

//go:noinline
func rightOuter(line chan int) { rightInner(line) }

// Goroutines that keep switching between two stacks of one shape, so that a torn read would show
// as a left function under a right one.
func bounce(pairs int) {
	for i := 0; i < pairs; i++ {
		line := make(chan int)
		go func() {
			for {
				leftOuter(line)
				rightOuter(line)
			}
		}()
		go func() {
			for range line {
			}
		}()
	}
}
