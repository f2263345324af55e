// An HTTP service that is its own client. It is apart from ../go, which is built in many ways,
// because each way compiles net/http again.
package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
)

func main() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string][]int{"items": make([]int, 500)})
	}))
	fetch := func() {
		for {
			if reply, err := http.Get(server.URL); err == nil {
				_, _ = io.Copy(io.Discard, reply.Body)
				reply.Body.Close()
			}
		}
	}
	go fetch()
	fetch()
}
