//go:build callbacks

package main

/*
#include <pthread.h>

void waitInCallback(void);

static void* call_back(void* unused) {
	waitInCallback();
	return unused;
}

static void call_back_from_thread(void) {
	pthread_t thread;
	pthread_create(&thread, 0, call_back, 0);
}
*/
import "C"

//export waitInCallback
func waitInCallback() {
	select {}
}

func init() {
	go func() { C.call_back(nil) }()
	C.call_back_from_thread()
}
