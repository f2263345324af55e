//go:build sampled

package main

import "runtime"

// What Wick advises for a program that was linked without heap sampling.
func init() { runtime.MemProfile(nil, false) }
