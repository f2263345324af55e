package reports

import (
	"bytes"
	"compress/gzip"
	"html/template"
	"io"
	"sort"
	"sync"

	"example.com/shop/catalog"
)

type Row struct {
	*catalog.Product
	Sold int
}

var layout = template.Must(template.New("report").Parse(`<table>{{range .}}
<tr><td>{{.Name}}</td><td>{{.Category}}</td><td>{{.Sold}}</td></tr>{{end}}</table>`))

var writers = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func SumSales(store *catalog.Store, days int) []Row {
	sold := map[int]int{}
	for _, sale := range store.Sales {
		if sale.Day < days {
			sold[sale.Product] += sale.Quantity
		}
	}
	var rows []Row
	for id, count := range sold {
		rows = append(rows, Row{&store.Products[id], count})
	}
	return bestSellers(rows)
}

func bestSellers(rows []Row) []Row {
	sort.Slice(rows, func(a, b int) bool { return rows[a].Sold > rows[b].Sold })
	return rows[:150]
}

func RenderReport(rows []Row) []byte {
	var page bytes.Buffer
	layout.Execute(&page, rows)
	return page.Bytes()
}

func CompressPage(w io.Writer, page []byte) {
	writer := writers.Get().(*gzip.Writer)
	defer writers.Put(writer)
	writer.Reset(w)
	writer.Write(page)
	writer.Close()
}
