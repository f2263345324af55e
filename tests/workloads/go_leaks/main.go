// Leaks memory and goroutines on request. It obeys its arguments and then the words on its standard
// input, and answers each with a line.
package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"time"
)

func write(profile, path string) {
	file, err := os.Create(path)
	if err == nil {
		err = pprof.Lookup(profile).WriteTo(file, 0)
	}
	if err != nil {
		panic(err)
	}
	file.Close()
}

var state uint64

// Some milliseconds of arithmetic. Allocation alone runs at the collector's uneven pace.
func compute() {
	value := state
	for i := 0; i < 4000000; i++ {
		value = value*6364136223846793005 + 1
	}
	state = value
}

func obey(order string) {
	parts := strings.SplitN(order+"=", "=", 3)
	verb, text := parts[0], parts[1]
	number, _ := strconv.Atoi(text)
	switch verb {
	case "rate":
		runtime.MemProfileRate = number
	case "leak":
		leak(number)
	case "churn":
		churn(number)
	case "branch":
		branch(number)
	case "deep":
		descend(number, func() { leak(8) })
	case "gc":
		runtime.GC()
	case "strand":
		strand(number)
	case "bury":
		go descend(number, func() { select {} })
	case "mixed":
		mixed()
	case "bounce":
		bounce(number)
	case "work":
		// The benchmark counts writes.
		for null, _ := os.OpenFile(os.DevNull, os.O_WRONLY, 0); ; null.WriteString("\n") {
			churn(1)
			compute()
		}
	case "spawn":
		for i := 0; i < number; i++ {
			exec.Command("true").Run()
		}
	case "sleep":
		time.Sleep(time.Duration(number) * time.Millisecond)
	case "heap", "goroutine":
		write(verb, text)
	default:
		panic(order)
	}
	fmt.Println(order)
}

func main() {
	for _, order := range os.Args[1:] {
		obey(order)
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		obey(lines.Text())
	}
}
