//go:build !isrsim_worker

package web

import (
	"encoding/json"
	"html/template"

	"github.com/isrsim/isrsim/internal/app/web/clustermap"
)

// MapHead returns what a one-file report needs in its head to show maps: the page's
// theme, the map's style and script, the report's own style, and a policy that allows nothing else.
func MapHead(style string) template.HTML {
	head, scripts := embedAssets(read("theme.css")+read("map.css")+style, []string{"dom.js", "format.js", "map.js"},
		`import { drawEmbedded } from 'isrsim/map.js'; drawEmbedded();`)
	return template.HTML(head + scripts) //nolint:gosec // it is the program's own text
}

// MapElement returns one map, for a page that has [MapHead]. A partition's name leads to the element with that id, if there is one.
func MapElement(m *clustermap.Map) (template.HTML, error) {
	data, err := json.Marshal(m)
	return template.HTML(`<script type="application/json" data-map>` + string(data) + `</script>`), err //nolint:gosec // Marshal escapes <
}
