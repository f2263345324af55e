package orders

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"regexp"

	"example.com/shop/catalog"
)

type Item struct{ ID, Quantity int }

type Order struct {
	Recipients []string
	Items      []Item
}

type Line struct {
	catalog.Product
	Quantity int
}

var addressPattern = regexp.MustCompile(`^[\w.+-]+@[\w-]+(\.[\w-]+)+$`)

func checkRecipients(recipients []string) error {
	for _, address := range recipients {
		if !addressPattern.MatchString(address) {
			return fmt.Errorf("bad address %q", address)
		}
	}
	return nil
}

func ParseOrder(body io.Reader) (Order, error) {
	var order Order
	if err := json.NewDecoder(body).Decode(&order); err != nil {
		return order, err
	}
	return order, checkRecipients(order.Recipients)
}

func BuildCart(store *catalog.Store, items []Item) []Line {
	cart := make([]Line, 0, len(items))
	for _, item := range items {
		cart = append(cart, Line{store.Products[item.ID], item.Quantity})
	}
	return cart
}

func findDiscounts(cart []Line) map[string]int {
	counts := map[string]int{}
	for _, line := range cart {
		counts[line.Category] += line.Quantity
	}
	return counts
}

func PriceCart(cart []Line) int {
	discounts, total := findDiscounts(cart), 0
	for _, line := range cart {
		total += line.Cents * line.Quantity * (100 - discounts[line.Category]%20) / 100
	}
	return total
}

func SignReceipt(cart []Line) string {
	mac := hmac.New(sha256.New, []byte("benchmark"))
	json.NewEncoder(mac).Encode(cart)
	return hex.EncodeToString(mac.Sum(nil))
}
