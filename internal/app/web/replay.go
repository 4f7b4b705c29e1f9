//go:build !isrsim_worker

package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/isrsim/isrsim/internal/app/web/film"
	"github.com/isrsim/isrsim/internal/lang/script"
)

// The lines of index.html that load other files.
const mainLink = `<script type="module" src="main.js"></script>`

var styleLink = regexp.MustCompile(`<link rel="stylesheet" href="([^"]+)">\s*`)

// Replay runs a scenario, and returns one HTML file that plays it with no server and no network.
// A check that fails is shown in the replay, and is no error.
func Replay(ctx context.Context, s *script.Scenario, options script.Options) ([]byte, error) {
	return replay(ctx, s, options, true)
}

// ReplayAlone is [Replay] without the search for what would have prevented the damage.
func ReplayAlone(ctx context.Context, s *script.Scenario, options script.Options) ([]byte, error) {
	return replay(ctx, s, options, false)
}

func replay(ctx context.Context, s *script.Scenario, options script.Options, advised bool) ([]byte, error) {
	// A scenario that a program built has no line numbers, and the page goes by them.
	numbered := &script.Scenario{Name: s.Name}
	var text strings.Builder
	for i, line := range s.Lines {
		line.Number = i + 1
		numbered.Lines = append(numbered.Lines, line)
		text.WriteString(strings.ReplaceAll(line.String(), "\n", " ") + "\n")
	}
	show, err := record(ctx, numbered, text.String(), take{numbered, film.Options{Scenario: options}})
	if err == nil && show.Runs[0].UnseenLoss() != "" {
		// A file cannot run again for another partition, so it must have the logs of the one that matters.
		show, err = record(ctx, numbered, text.String(), take{numbered, film.Options{Scenario: options, Focus: show.Runs[0].UnseenLoss()}})
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	show.Title = cmp.Or(show.Title, s.Name)
	if advised && show.Runs[0].Damaged {
		if show.Advice, err = advise(ctx, numbered, options, 0); err == nil {
			err = show.Advice.recordBeside(ctx, numbered, options, show)
		}
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
	}
	return inline(show)
}

const showTag = `<script type="application/json" id="replay">`

// IsReplay reports whether a text begins as a page from [Replay] does.
func IsReplay(text string) bool {
	return strings.Contains(text, "<title>isrsim</title>") && strings.Contains(text, showTag)
}

// inline puts the style sheets, the modules and a show into index.html.
func inline(show *Show) ([]byte, error) {
	// Marshal escapes <, so no text of the scenario can end the element.
	data, err := json.Marshal(show)
	if err != nil {
		return nil, err
	}
	var sheets strings.Builder
	index := styleLink.ReplaceAllStringFunc(read("index.html"), func(link string) string {
		sheets.WriteString(read(styleLink.FindStringSubmatch(link)[1]))
		return ""
	})
	names, _ := fs.Glob(static, "*.js") // the pattern is well formed
	head, scripts := embedAssets(sheets.String(), names, `import 'isrsim/main.js';`)
	return []byte(strings.NewReplacer("</head>", head+"</head>", mainLink, showTag+string(data)+"</script>\n"+scripts).Replace(index)), nil
}

func read(name string) string {
	data, _ := fs.ReadFile(static, name) // it is embedded
	return string(data)
}

// embedAssets returns a style with a policy that allows nothing else, and the scripts that run start. The modules
// stay modules: an import map gives each as a data URL, under a name that the others can import.
func embedAssets(style string, names []string, start string) (head, scripts string) {
	modules := map[string]string{}
	for _, name := range names {
		source := strings.ReplaceAll(read(name), ` from './`, ` from 'isrsim/`)
		modules["isrsim/"+name] = "data:text/javascript;charset=utf-8;base64," + base64.StdEncoding.EncodeToString([]byte(source))
	}
	imports, _ := json.Marshal(map[string]any{"imports": modules}) // they are strings
	// A browser hashes the text with its line ends made \n, which a checkout on Windows may not have left them.
	style = strings.ReplaceAll(style, "\r\n", "\n")
	policy := fmt.Sprintf("default-src 'none'; img-src data:; style-src %s; script-src data: %s %s; base-uri 'none'; form-action 'none'",
		hash(style), hash(string(imports)), hash(start))
	return fmt.Sprintf("<meta http-equiv=\"Content-Security-Policy\" content=\"%s\">\n<style>%s</style>\n", policy, style),
		fmt.Sprintf("<script type=\"importmap\">%s</script>\n<script type=\"module\">%s</script>", imports, start)
}

func hash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
