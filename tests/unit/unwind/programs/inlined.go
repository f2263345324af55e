// Calls inlined two deep. It is only compiled.
package main

var sink int

func inner(n int) int {
	sink += n
	return sink * 3
}

func middle(n int) int {
	return inner(n) + inner(n+1)
}

//go:noinline
func outer(n int) int {
	return middle(n) ^ middle(sink)
}

func main() {
	println(outer(sink))
}
