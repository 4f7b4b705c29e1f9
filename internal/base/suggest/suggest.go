// Package suggest finds the word that a user probably meant.
package suggest

import "strings"

// longest bounds the work done for a word that no one typed by hand.
const longest = 128

// Nearest returns the valid word that is fewest edits from word, ignoring case.
// The first wins a tie. It returns "" if none is close enough to be a likely slip.
func Nearest(word string, valid []string) string {
	if word == "" || len(word) > longest {
		return ""
	}
	typed := []rune(strings.ToLower(word))
	best, limit := "", max(2, len(typed)/3)
	for _, candidate := range valid {
		meant := []rune(strings.ToLower(candidate))
		// Words with nothing in common are no slip, however short they are.
		if d := distance(typed, meant); d <= limit && d < max(len(typed), len(meant)) {
			best, limit = candidate, d-1
		}
	}
	return best
}

// distance counts the insertions, deletions, replacements and swaps of
// neighbours that turn a into b.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			replace := previous[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
