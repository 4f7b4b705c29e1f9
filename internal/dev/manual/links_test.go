package manual_test

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/isrsim/isrsim/internal/dev/manual"
)

// follow says what is wrong with a link on a page. It lets one to the web pass.
func follow(from, link string) error {
	if strings.HasPrefix(link, "https://") {
		return nil
	}
	file, anchor, anchored := strings.Cut(link, "#")
	target := from
	if file != "" {
		target = path.Join(path.Dir(from), file)
	}
	if _, err := fs.Stat(root, target); err != nil || !anchored {
		return err
	}
	text, err := fs.ReadFile(root, target)
	if err == nil && !manual.Parse(target, text).Anchors[anchor] {
		return fmt.Errorf("%s has no heading #%s", target, anchor)
	}
	return err
}

func TestLinksResolve(t *testing.T) {
	for _, page := range pages(t) {
		for _, link := range page.Links {
			if err := follow(page.Path, link.Text); err != nil {
				t.Errorf("%v: %v", link, err)
			}
		}
	}
}

func TestABrokenLinkFails(t *testing.T) {
	assert.NoError(t, follow("docs/reference/command.md", "../../README.md#limits"))
	for _, link := range []string{"README.md", "#no-such-heading", "../../README.md#no-such-heading", "../../../outside.md"} {
		assert.Error(t, follow("docs/reference/command.md", link), link)
	}
}

func TestTheReadmeLeadsToEveryPage(t *testing.T) {
	all := pages(t)
	for _, page := range all[1:] {
		linked := slices.ContainsFunc(all[0].Links, func(link manual.Snippet) bool { return link.Text == page.Path })
		assert.True(t, linked, "README.md has no link to %s", page.Path)
	}
}
