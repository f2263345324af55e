//go:build callbacks

package main

// void call_back(void);
// void call_back_from_thread(void);
import "C"

//export waitInCallback
func waitInCallback() {
	select {}
}

func init() {
	go func() { C.call_back() }()
	C.call_back_from_thread()
}
