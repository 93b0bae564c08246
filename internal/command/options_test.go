package command

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/taco-go/taco/internal/testkit/testenv"
)

// libraryStrings calls visit with each string literal of the packages that a user of the library links.
func libraryStrings(t *testing.T, visit func(place token.Position, text string)) {
	const ownFiles = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	listing, err := exec.Command("go", "list", "-deps", "-f", ownFiles, "../..", "../../frostt", "../../suitesparse").Output()
	if err != nil || len(listing) == 0 {
		t.Fatal("listing the library's files:", err)
	}
	places := token.NewFileSet()
	for path := range strings.Lines(string(listing)) {
		path = strings.TrimSpace(path)
		// These spell C, where a minus sign is arithmetic or the C compiler's flag.
		if slices.Contains([]string{"codegen", "scalar"}, filepath.Base(filepath.Dir(path))) || path == "" {
			continue
		}
		for node := range ast.Preorder(testenv.Must(parser.ParseFile(places, path, nil, parser.SkipObjectResolution))) {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				visit(places.Position(literal.Pos()), testenv.Must(strconv.Unquote(literal.Value)))
			}
		}
	}
}

// Many messages are too hard to provoke, so this reads them all in the source.
func TestTheLibraryNamesAFlagOnlyAfterItsCommand(t *testing.T) {
	flag, option := regexp.MustCompile(`[ (]--?[a-z]`), regexp.MustCompile(`\btaco\.[A-Z]\w*`)
	libraryStrings(t, func(place token.Position, text string) {
		if beforeCommand, _, _ := strings.Cut(text, "taco-go "); flag.MatchString(beforeCommand) {
			t.Errorf("%v: a user of the library has no flags: %s", place, text)
		}
		quoted := regexp.MustCompile(`%(\[\d\])?q`).ReplaceAllString(text, `"x"`)
		// The command never passes a nil result, which is what taco.Tensor is named for.
		if left := option.FindString(inFlags(quoted)); left != "" && left != "taco.Tensor" && !strings.HasSuffix(text, `("`) {
			t.Errorf("%v: flagsForOptions has no flag for %s", place, left)
		}
	})
}
