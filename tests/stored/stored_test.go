// Package stored opens the warehouses that make.sh has stored, one for each format there has been.
package stored

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"bwc/cmd/bwc/bwctest"
	"bwc/runtime"
)

func TestMain(m *testing.M) { bwctest.Main(m) }

// project is an unpacked archive.
type project struct {
	*testing.T
	dir string
}

func unpack(t *testing.T, format int) project {
	p := project{t, t.TempDir()}
	if out, err := exec.Command("tar", "-xzf", fmt.Sprintf("testdata/format%d.tar.gz", format), "-C", p.dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return p
}

func (p project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p project) try(args ...string) (string, error) {
	out, err := exec.Command("bwc", append([]string{"-C", p.dir}, args...)...).CombinedOutput()
	return string(out), err
}

func (p project) bwc(args ...string) string {
	p.Helper()
	out, err := p.try(args...)
	if err != nil {
		p.Fatalf("bwc %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

func (p project) expect(query, want string) {
	p.Helper()
	if diff := cmp.Diff(want, p.bwc("query", "--format", "csv", query)); diff != "" {
		p.Errorf("%s (-want +got):\n%s", query, diff)
	}
}

// files returns the contents of each file in a folder of the project.
func (p project) files(folder string) map[string]string {
	contents, tree := map[string]string{}, os.DirFS(filepath.Join(p.dir, folder))
	p.must(fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(tree, name)
		contents[name] = string(text)
		return err
	}))
	return contents
}

func TestEveryFormatOpensWhole(t *testing.T) {
	for format := 1; format <= runtime.Format; format++ {
		t.Run(fmt.Sprint(format), func(t *testing.T) {
			p := unpack(t, format)
			views := p.files("want")
			if len(views) == 0 {
				t.Fatal("the archive lists no rows")
			}
			for view, rows := range views {
				header, _, _ := strings.Cut(rows, "\n") // a later version may add columns
				p.expect(fmt.Sprintf(`select "%s" from %s order by all`, strings.ReplaceAll(header, ",", `", "`), view), rows)
			}
			p.bwc("plan", "--detailed-exitcode")
			if out := p.bwc("run"); !strings.HasPrefix(out, "Nothing to do") {
				t.Errorf("a run with no new input says:\n%s", out)
			}
			p.goOn()
		})
	}
}

// goOn does what needs the tables that no view shows: marks, coverage, edits and the PSA.
func (p project) goOn() {
	const sales = "select part, worth from cube.sales order by part"
	p.bwc("undo", "dtp.orders", "--cascade") // the stored replay
	p.expect("select item, qty from errors.orders order by item", "item,qty\n5,5\n7,7\n")
	p.bwc("errors", "replay", "dtp.orders")

	for _, file := range []string{"orders_3.csv", "stock_3.csv"} {
		p.must(os.Rename(filepath.Join(p.dir, "later", file), filepath.Join(p.dir, "data", file)))
	}
	p.bwc("run")
	p.expect(sales, "part,worth\nbolt,36.00\nnut,13.50\n") // item 3 stays deleted, since its new record is older
	p.expect("select * from dso.cover order by part", "part,ordered,units\nbolt,18,90\ngear,1,\nnut,27,60\n")

	p.bwc("rebuild", "dso.orders")
	p.expect(sales, "part,worth\nbolt,36.00\nnut,13.50\n")
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	p, newer := unpack(t, runtime.Format), runtime.Format+1
	p.must(os.WriteFile(filepath.Join(p.dir, "warehouse", "format"), fmt.Appendf(nil, "bwc warehouse format %d\n", newer), 0o666))
	before := p.files("warehouse")
	for _, args := range [][]string{{"run"}, {"status"}, {"plan"}, {"apply"}, {"undo", "1"}, {"query", "select 1"}} {
		if out, err := p.try(args...); err == nil || !strings.Contains(out, fmt.Sprintf("has format %d", newer)) {
			t.Errorf("bwc %s: %v\n%s", args[0], err, out)
		}
	}
	if !cmp.Equal(before, p.files("warehouse")) {
		t.Error("the warehouse has changed")
	}
}
