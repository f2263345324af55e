// Package timer prints the thread's CPU time in a function whenever it enters or leaves one.
// It expects one request at a time.
package timer

import (
	"fmt"
	"runtime"
	"syscall"
	"unsafe"
)

var current string
var since int64

func now() int64 {
	const threadClock = 3
	var time syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, threadClock, uintptr(unsafe.Pointer(&time)), 0)
	return time.Nano()
}

func switchTo(name string) (outer string) {
	if current != "" {
		fmt.Println(now()-since, current)
	}
	outer, current, since = current, name, now()
	return outer
}

// Enter returns the function to call on leaving.
func Enter(name string) func() {
	runtime.LockOSThread()
	outer := switchTo(name)
	return func() {
		switchTo(outer)
		runtime.UnlockOSThread()
	}
}
