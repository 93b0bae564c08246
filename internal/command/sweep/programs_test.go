package sweep

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const programList = `# Größen
sum: s = A(i,j)

top-2.5 : y(i) = max[j](A(i,j[0:2]))
for i: y(i) += y(i-1)
sum:s = A(i,j,k)
`

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestFileOfPrograms(t *testing.T) {
	t.Chdir(t.TempDir())
	want := Programs{{"sum", []string{"s = A(i,j)", "s = A(i,j,k)"}}, {"top-2.5", []string{"y(i) = max[j](A(i,j[0:2]))\nfor i: y(i) += y(i-1)"}}}
	windows := strings.ReplaceAll(programList, "\n", "\r\n")
	for form, text := range map[string]string{
		"plain": programList, "unended": strings.TrimSpace(programList), "Notepad": "\ufeff" + windows,
		"PowerShell": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)),
	} {
		writeFile(t, "list", text)
		var got Programs
		if err := got.Add("@list"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %q, %v", form, got, err)
		}
	}
}

func TestProgramFlag(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "one", "\ufeffs = A(i)\r\nt = s\r\n")
	writeFile(t, "comment", "# nothing\n")
	writeFile(t, "hollow", "a: s = 1\nb:\n")
	var got Programs
	for _, value := range []string{"a:@one", "b: for i: y(i) = 1"} {
		if err := got.Add(value); err != nil {
			t.Fatal(err)
		}
	}
	if want := (Programs{{"a", []string{"s = A(i)\nt = s"}}, {"b", []string{"for i: y(i) = 1"}}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for value, want := range map[string]string{
		"s = A(i[0:2])": "expected a name", "for i: y(i) = 1": "expected a name", "../a:s = 1": "expected a name", "-a:s = 1": "expected a name",
		"a: ": "a has no program", "@one": "one:1: expected a name", "@comment": "comment has no program", "@hollow": "hollow: b has no program",
		"@none": "no such file", "a:@none": "no such file",
	} {
		if err := new(Programs).Add(value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", value, err, want)
		}
	}
}

// A list that is accepted has names that are safe in a path and in a spreadsheet, and reads back as it is written.
func FuzzFileOfPrograms(f *testing.F) {
	for _, seed := range []string{programList, "a:\n s = 1\n  b: 2", "a:b:c", "s = 1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		var first, second Programs
		if first.addList("list", list) != nil {
			return
		}
		var again strings.Builder
		for _, p := range first {
			if strings.ContainsAny(p.Name, "/{}") || p.Name[0] == '.' || asText(p.Name) != p.Name {
				t.Errorf("a program is called %q", p.Name)
			}
			for _, text := range p.Texts {
				again.WriteString(p.Name + ":" + text + "\n")
			}
		}
		if err := second.addList("list", again.String()); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%q reads back as %q, %v", first, second, err)
		}
	})
}
