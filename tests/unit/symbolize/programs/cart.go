// Go with an inlined function and a C half.
package main

/*
volatile int c_sink;
static inline __attribute__((always_inline)) void c_inner(int n) { c_sink += n; }
__attribute__((noinline)) void c_spin(int n) { while (n-- > 0) c_inner(n); }
void c_outer(int n) { c_spin(n); }
*/
import "C"

type cart struct{ prices []int }

func taxed(price int) int { return price*price/7 + 3 }

//go:noinline
func (c *cart) total() (sum int) {
	for _, price := range c.prices {
		sum += taxed(price)
	}
	return sum
}

func main() {
	C.c_outer(C.int((&cart{[]int{1, 2}}).total()))
}
