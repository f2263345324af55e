// A demo service in Go: answers its own HTTP requests on loopback for argv[1] seconds.
package main

import (
	"compress/gzip"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"time"
)

type order struct {
	ID    int    `json:"id"`
	State string `json:"state"`
}

func listOrders(reply http.ResponseWriter, _ *http.Request) {
	orders := make([]order, 5000)
	for i := range orders {
		orders[i] = order{ID: i * 7919, State: "shipped"}
	}
	packed := gzip.NewWriter(reply)
	defer packed.Close()
	if err := json.NewEncoder(packed).Encode(orders); err != nil {
		log.Print(err)
	}
}

func main() {
	lifetime, err := time.ParseDuration(os.Args[len(os.Args)-1] + "s")
	if err != nil {
		lifetime = 10 * time.Second
	}
	server := httptest.NewServer(http.HandlerFunc(listOrders))
	defer server.Close()
	for end := time.Now().Add(lifetime); time.Now().Before(end); time.Sleep(4 * time.Millisecond) {
		reply, err := server.Client().Get(server.URL)
		if err != nil {
			log.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, reply.Body)
		reply.Body.Close()
	}
}
