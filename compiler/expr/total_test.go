package expr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bwc/compiler/sql"
)

// extremes are records that take each type to its ends.
var extremes = []record{
	{},
	recordOf("i=0;j=0;d=0;big=0;fine=0;part=0;f=0;s=;code=;b=false;day=2024-02-29;at=2024-02-29 12:00:00"),
	recordOf("i=" + maxInt + ";j=-1;d=99999999.99;big=" + maxBig + ";fine=99999999999999999999.999999999999999999;part=0.99;" +
		"f=1.7e308;s=\\(ß%;code=007;b=true;day=9999-12-31;at=9999-12-31 23:59:59.999999"),
	recordOf("i=" + minInt + ";j=-1;d=-99999999.99;big=-" + maxBig + ";fine=-1e-18;part=-0.99;" +
		"f=-5e-324;s=1e400;code=A;b=true;day=0001-01-01;at=0001-01-01 00:00:00"),
	recordOf("i=2147483647;j=2147483647;f=NaN;s=20240131"),
	recordOf("i=1;f=Infinity;day=5000000-01-01;at=290000-01-01 00:00:00"),
}

// operation draws any operator or function, with operands of any type, right or wrong.
func (g generator) operation(operands []string) string {
	operand := func() string { return "(" + g.pick(operands...) + ")" }
	if g.between(0, 2) == 0 {
		form := g.pick("_ + _", "_ - _", "_ * _", "_ / _", "_ % _", "_ == _", "_ != _", "_ < _", "_ && _", "_ || _", "-_", "!_",
			"src.b ? _ : _", "false ? _ : _", "_[_]", `"${_}"`, "contains([_, _], _)", "{ 1 = _ }[_]", `sql(string, "${_}")`)
		return fmt.Sprintf(strings.NewReplacer("%", "%%", "_", "%s").Replace(form), []any{operand(), operand(), operand()}[:strings.Count(form, "_")]...)
	}
	f := rapid.SampledFrom(functions()).Draw(g.T, "function")
	var args []string
	for _, p := range f.params {
		if !p.optional || g.between(0, 1) == 0 {
			args = append(args, operand())
		}
		if p.repeats {
			args = append(args, operand())
		}
	}
	return f.name + "(" + strings.Join(args, ", ") + ")"
}

func TestWhatCompilesNeverFailsItsStatement(t *testing.T) {
	onEngines(t, func(t *testing.T, e engine) {
		s, extremes := testScope(), extremes
		if e.dialect == sql.DuckDB { // Trino has no such days
			extremes = append(slices.Clone(extremes), recordOf("i=2147483647;day=infinity;at=-infinity"))
		}
		rapid.Check(t, func(t *rapid.T) {
			g := generator{T: t}
			operands := []string{
				"src.s", "src.i", "src.day", "2", "null", "src.f", "src.d", "src.at", "src.big", "src.b", "src.j", "src.fine", "src.part",
				"src.code", "local.ratio", "0", "-1", "0.5", maxBig, `""`, `"2024-01-31"`, "true", "var.codes", "local.states",
			}
			var last string
			for range 30 {
				source := g.operation(operands)
				switch x, diags := s.Condition(hclOf("(" + source + ") == null")); {
				case x != nil:
					operands, last = append([]string{source}, operands...), source
				case len(diags) == 0:
					t.Fatalf("%s is refused without a word", source)
				}
			}
			for _, into := range []string{"string(3)", "integer", "decimal(5, 2)", "float", "boolean", "date", "timestamp"} {
				if x, _ := s.Assign(hclOf(cmp.Or(last, "null")), target(into)); x != nil {
					if outcomes, err := e.evaluate(x, s.Source.Fields, extremes...); err != nil || !e.hasType(outcomes[0], x.Type) {
						t.Fatalf("%s into %s: %v, %.500v", last, into, outcomes, err)
					}
					return
				}
			}
		})
	})
}
