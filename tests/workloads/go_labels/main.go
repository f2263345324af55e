// Works under pprof labels, one of which has a new value each time.
package main

import (
	"context"
	"fmt"
	"runtime/pprof"
	"time"
)

var sum int

//go:noinline
func spin() {
	for i := 0; i < 300_000; i++ {
		sum += i * i % 7
	}
}

//go:noinline
func gold() { spin() }

//go:noinline
func outside() { spin() }

func main() {
	for order, end := 1, time.Now().Add(1500*time.Millisecond); time.Now().Before(end); order++ {
		labels := pprof.Labels("tier", "gold", "order-id", fmt.Sprint(order), "service_name", "other",
			"span_id", fmt.Sprintf("%016x", order), "span_name", "GET /cart")
		pprof.Do(context.Background(), labels, func(context.Context) {
			// A new goroutine inherits them.
			done := make(chan bool)
			go func() { gold(); close(done) }()
			<-done
		})
		outside()
	}
}
