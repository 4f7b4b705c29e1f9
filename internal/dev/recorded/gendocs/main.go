// Command gendocs writes the page of results from a directory of recordings.
package main

import (
	"context"
	"log"
	"os"

	"github.com/isrsim/isrsim/internal/dev/recorded"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: gendocs RECORDINGS PAGE")
	}
	recordings, err := recorded.LoadAll(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	page, err := recorded.Page(context.Background(), recordings, true)
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[2], []byte(page), 0o644); err != nil {
		log.Fatal(err)
	}
}
