package main

import (
	"log"
	"net/http"
	"os"

	"example.com/shop/catalog"
	"github.com/gorilla/mux"
)

func main() {
	store, err := catalog.Load(os.Getenv("SHOP_DATA"))
	if err != nil {
		log.Fatal(err)
	}
	shop := &server{store}
	router := mux.NewRouter()
	router.HandleFunc("/search", shop.handleSearch).Methods("GET")
	router.HandleFunc("/checkout", shop.handleCheckout).Methods("POST")
	router.HandleFunc("/report", shop.handleReport).Methods("GET")
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), router))
}
