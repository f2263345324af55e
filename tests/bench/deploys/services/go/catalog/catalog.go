package catalog

import (
	"encoding/json"
	"os"
	"regexp"
	"sort"
	"strings"
)

type Product struct {
	ID, Cents      int
	Name, Category string
}

type Store struct {
	Products []Product
	Sales    []struct{ Product, Day, Quantity int }
}

type Match struct {
	*Product
	Score int
}

var wordPattern = regexp.MustCompile(`[a-z]+`)

func Load(path string) (*Store, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	store := &Store{}
	return store, json.Unmarshal(text, store)
}

func SplitWords(text string) []string {
	return wordPattern.FindAllString(strings.ToLower(text), -1)
}

func (s *Store) FindMatches(words []string) []Match {
	var matches []Match
	for i := range s.Products {
		name := strings.ToLower(s.Products[i].Name)
		score := 0
		for _, word := range words {
			if at := strings.Index(name, word); at >= 0 {
				score += 100 - at
			}
		}
		if score > 0 {
			matches = append(matches, Match{&s.Products[i], score})
		}
	}
	return matches
}

func Rank(matches []Match) []Match {
	sort.Slice(matches, func(a, b int) bool { return matches[a].Score > matches[b].Score })
	if len(matches) > 50 {
		return matches[:50]
	}
	return matches
}
