// Allocates at random but at a fixed rate, in sizes that differ a thousandfold.
package main

import (
	"fmt"
	"math/rand"
	"runtime"
	"time"
)

var kept [4096][]byte

func keep(most int) { kept[rand.Intn(len(kept))] = make([]byte, 1+rand.Intn(most)) }

//go:noinline
func small() { keep(1 << 10) }

//go:noinline
func medium() { keep(32 << 10) }

//go:noinline
func large() { keep(1 << 20) }

func main() {
	runtime.MemProfile(nil, false)
	fmt.Println("ready")
	for due := time.Now(); ; due = due.Add(200 * time.Microsecond) {
		time.Sleep(time.Until(due))
		switch draw := rand.Intn(100); {
		case draw < 70:
			small()
		case draw < 99:
			medium()
		default:
			large()
		}
	}
}
