package main

import (
	"encoding/json"
	"net/http"
	"strconv"

	"example.com/shop/catalog"
	"example.com/shop/orders"
	"example.com/shop/reports"
)

type server struct{ store *catalog.Store }

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	json.NewEncoder(w).Encode(value)
}

func (s *server) handleSearch(w http.ResponseWriter, r *http.Request) {
	matches := s.store.FindMatches(catalog.SplitWords(r.FormValue("q")))
	writeJSON(w, catalog.Rank(matches))
}

func (s *server) handleCheckout(w http.ResponseWriter, r *http.Request) {
	order, err := orders.ParseOrder(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	cart := orders.BuildCart(s.store, order.Items)
	writeJSON(w, map[string]any{"total": orders.PriceCart(cart), "signature": orders.SignReceipt(cart)})
}

func (s *server) handleReport(w http.ResponseWriter, r *http.Request) {
	days, _ := strconv.Atoi(r.FormValue("days"))
	page := reports.RenderReport(reports.SumSales(s.store, days))
	w.Header().Set("Content-Encoding", "gzip")
	reports.CompressPage(w, page)
}
