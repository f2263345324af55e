// The application in the guest's pods. It works in the function that its first argument names.
package main

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

var sink uint64

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

//go:noinline
func burn(length time.Duration) {
	for end := cpuTime() + length; cpuTime() < end; {
		for i := uint64(0); i < 200000; i++ {
			sink = sink*31 + i
		}
	}
}

// Its pauses keep an emulator from spending all its time here.
//
//go:noinline
func serve(stop chan os.Signal) {
	for len(stop) == 0 {
		burn(30 * time.Millisecond)
		time.Sleep(time.Second)
	}
}

//go:noinline
func shutDown() { burn(2 * time.Second) }

//go:noinline
func migrate() { burn(2 * time.Second) }

func main() {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	switch os.Args[1] {
	case "migrate":
		migrate()
	case "serve":
		serve(stop)
		shutDown()
	}
}
