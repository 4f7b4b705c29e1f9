// Command gendocs writes the generated pages of the manual into a directory.
package main

import (
	"log"
	"os"
	"path/filepath"

	"github.com/isrsim/isrsim/internal/app/ruletable"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: gendocs DIRECTORY")
	}
	for name, page := range ruletable.Pages() {
		if err := os.WriteFile(filepath.Join(os.Args[1], name), []byte(page), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
