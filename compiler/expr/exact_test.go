package expr

import (
	"flag"
	"fmt"
	"math/big"
	"os"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bwc/compiler/model"
	"bwc/compiler/types"
)

// TestMain seeds the properties. Flags on the command line still win.
func TestMain(m *testing.M) {
	for name, setting := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, setting); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// formula is a generated expression, with its value in exact arithmetic. A nil value is null.
type formula struct {
	source string
	value  func(*oracle) *big.Rat
}

// oracle evaluates formulas for one record.
type oracle struct {
	record        record
	dividedByZero bool
	// digits bounds those of any intermediate result: all the digits of all the operands.
	digits int
}

func (o *oracle) operand(written string, scale int) *big.Rat {
	n := rat(written)
	o.digits += span{n, n}.wholeDigits() + 2*scale + 1
	return n
}

func rat(written string) *big.Rat {
	n, _ := new(big.Rat).SetString(written)
	return n
}

func floorOf(n *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(n.Num(), n.Denom())) }
func negated(n *big.Rat) *big.Rat { return new(big.Rat).Neg(n) }

// roundedTo relies on FloatString, which rounds half away from zero.
func roundedTo(n *big.Rat, digits int) *big.Rat {
	whole := rat(new(big.Rat).Mul(n, powerOfTen(digits)).FloatString(0))
	return whole.Mul(whole, powerOfTen(-digits))
}

func (f formula) through(format string, apply func(*big.Rat) *big.Rat) formula {
	return formula{fmt.Sprintf(format, f.source), func(o *oracle) *big.Rat {
		if n := f.value(o); n != nil {
			return apply(n)
		}
		return nil
	}}
}

func (f formula) rounded(digits int) formula {
	r := f.through(fmt.Sprintf("round(%%s, %d)", digits), func(n *big.Rat) *big.Rat { return roundedTo(n, digits) })
	return formula{r.source, func(o *oracle) *big.Rat {
		o.digits += 2 * (max(digits, -digits) + 1)
		return r.value(o)
	}}
}

func operation(a formula, op string, b formula) formula {
	return formula{fmt.Sprintf("(%s %s %s)", a.source, op, b.source), func(o *oracle) *big.Rat {
		x, y, z := a.value(o), b.value(o), new(big.Rat)
		switch {
		case x == nil || y == nil:
			return nil
		case op == "+":
			return z.Add(x, y)
		case op == "-":
			return z.Sub(x, y)
		case op == "*":
			return z.Mul(x, y)
		case y.Sign() == 0:
			o.dividedByZero = true
			return nil
		case op == "/":
			return z.Quo(x, y)
		}
		return z.Sub(x, z.Mul(wholePart(z.Quo(x, y)), y))
	}}
}

func compares(x *big.Rat, op string, y *big.Rat) bool {
	if x == nil || y == nil {
		return op == "==" && x == y || op == "!=" && x != y
	}
	order := x.Cmp(y)
	return map[string]bool{"==": order == 0, "!=": order != 0, "<": order < 0, "<=": order <= 0, ">": order > 0, ">=": order >= 0}[op]
}

// generator draws formulas over some fields.
type generator struct {
	*rapid.T
	fields model.Fields
}

func (g generator) pick(options ...string) string {
	return rapid.SampledFrom(options).Draw(g.T, "option")
}
func (g generator) between(low, high int) int { return rapid.IntRange(low, high).Draw(g.T, "number") }

func (g generator) exactType() types.Type {
	if g.between(0, 2) == 0 {
		return types.Integer
	}
	// The sizes around which engines change how they store a decimal.
	precision := rapid.SampledFrom([]int{10, 15, 1, 4, 5, 9, 17, 18, 19, 20, 28, 37, 38}).Draw(g.T, "precision")
	return types.Decimal(precision, min(precision, rapid.SampledFrom([]int{2, 0, 1, 3, 6, 18, 38}).Draw(g.T, "scale")))
}

// valueOf draws a value of a type: one at its limits, a small one, or any.
func (g generator) valueOf(t types.Type) string {
	limits, n := spanOf(t), new(big.Rat)
	switch g.pick("small", "any", "few digits", "low", "high") {
	case "small":
		n.SetInt64(int64(g.between(-3, 3)))
	case "any":
		n.Mul(rat(rapid.StringMatching(fmt.Sprintf(`-?[1-9][0-9]{0,%d}`, t.WholeDigits()+t.Scale-1)).Draw(g.T, "digits")), powerOfTen(-t.Scale))
	case "few digits":
		n.Mul(big.NewRat(int64(5*g.between(-200, 200)), 1), powerOfTen(-t.Scale))
	case "low":
		n = limits.low
	case "high":
		n = limits.high
	}
	return limits.nearest(n).FloatString(t.Scale)
}

func (g generator) leaf() formula {
	if g.between(0, 3) == 3 {
		t := g.exactType()
		written := g.valueOf(t)
		return formula{"(" + written + ")", func(o *oracle) *big.Rat { return o.operand(written, t.Scale) }}
	}
	field := rapid.SampledFrom(g.fields).Draw(g.T, "field")
	return formula{"src." + field.Name, func(o *oracle) *big.Rat {
		if written, ok := o.record[field.Name]; ok {
			return o.operand(written, field.Type.Scale)
		}
		o.digits += 2 * field.Type.Scale
		return nil
	}}
}

func (g generator) formula(depth int) formula {
	if depth == 0 {
		return g.leaf()
	}
	next := func() formula { return g.formula(g.between(0, depth-1)) }
	a := g.formula(depth - 1)
	switch kind := g.pick("/", "*", "+", "-", "%", "round", "floor", "ceil", "abs", "negate", "choose", "coalesce", "least", "greatest"); kind {
	case "round":
		return a.rounded(g.between(-2, 6))
	case "floor":
		return a.through("floor(%s)", floorOf)
	case "ceil":
		return a.through("ceil(%s)", func(n *big.Rat) *big.Rat { return negated(floorOf(negated(n))) })
	case "abs":
		return a.through("abs(%s)", func(n *big.Rat) *big.Rat { return new(big.Rat).Abs(n) })
	case "negate":
		return a.through("(-%s)", negated)
	case "choose":
		return choice(a, g.pick("<", "==", "!=", "<=", ">", ">="), next(), next(), next())
	case "coalesce", "least", "greatest":
		return selection(kind, a, next())
	default:
		return operation(a, kind, next())
	}
}

func choice(a formula, op string, b, then, otherwise formula) formula {
	return formula{fmt.Sprintf("(%s %s %s ? %s : %s)", a.source, op, b.source, then.source, otherwise.source), func(o *oracle) *big.Rat {
		if compares(a.value(o), op, b.value(o)) {
			o.skip(otherwise)
			return then.value(o)
		}
		o.skip(then)
		return otherwise.value(o)
	}}
}

// skip counts the digits of a branch that is not taken, since its scale shapes the result's.
func (o *oracle) skip(f formula) {
	defer func(before bool) { o.dividedByZero = before }(o.dividedByZero)
	f.value(o)
}

func selection(function string, a, b formula) formula {
	return formula{fmt.Sprintf("%s(%s, %s)", function, a.source, b.source), func(o *oracle) *big.Rat {
		x := a.value(o)
		if x != nil && function == "coalesce" {
			o.skip(b)
			return x
		}
		if y := b.value(o); x == nil || function == "least" && compares(y, "<", x) || function == "greatest" && compares(y, ">", x) {
			return y
		}
		return x
	}}
}

func (g generator) records(count int) []record {
	records := make([]record, count)
	for i := range records {
		records[i] = record{}
		for _, f := range g.fields {
			if g.between(0, 9) != 7 {
				records[i][f.Name] = g.valueOf(f.Type)
			}
		}
	}
	return records
}

// verdict says what is wrong with the outcome of a rule into a field of type t, or returns "".
func (f formula) verdict(r record, t types.Type, got outcome) string {
	o := &oracle{record: r}
	want := f.value(o)
	fits := want == nil || spanOf(t).holds(span{want, want})
	beyondLimit := strings.Contains(got.fault.String, "38 digits") || strings.Contains(got.fault.String, "does not fit decimal(38")
	switch {
	case o.dividedByZero || !fits:
		if !got.fault.Valid {
			return "want a fault"
		}
	case beyondLimit && o.digits > types.MaxPrecision:
	case got.fault.Valid, got.value.Valid != (want != nil), want != nil && rat(got.value.String).Cmp(want) != 0:
		return fmt.Sprint("want ", want)
	}
	return ""
}

func TestAgreesWithExactArithmetic(t *testing.T) {
	onEngines(t, func(t *testing.T, e engine) {
		rapid.Check(t, func(t *rapid.T) {
			g := generator{T: t}
			for _, name := range []string{"a", "b", "c"} {
				g.fields = append(g.fields, &model.Field{Name: name, Type: g.exactType()})
			}
			into := &model.Field{Name: "x", Type: g.exactType()}
			f := g.formula(g.between(1, 3)).rounded(min(into.Type.Scale, 8))
			compiled, diags := Scope{Source: &model.Dataset{Fields: g.fields}}.Assign(hclOf(f.source), into)
			if compiled == nil {
				switch diags[0].Summary {
				case "Too many decimals", "Value does not fit", "Quotient needs rounding", "Expression too large":
					t.Skip(diags)
				}
				t.Fatal(f.source, diags)
			}

			records := g.records(12)
			outcomes, err := e.evaluate(compiled, g.fields, records...)
			described := fmt.Sprintf("%s into %s, with a %s, b %s, c %s", f.source, into.Type, g.fields[0].Type, g.fields[1].Type, g.fields[2].Type)
			if err != nil {
				t.Fatalf("%s: %v", described, err)
			}
			for i, r := range records {
				if problem := f.verdict(r, into.Type, outcomes[i]); problem != "" || !e.hasType(outcomes[i], into.Type) {
					t.Fatalf("%s\nfor %v: got %s as %s, %s\n%s", described, r, outcomes[i], outcomes[i].sqlType, problem, e.dialect.PrintExpr(compiled.SQL))
				}
			}
		})
	})
}

func TestFloatsRoundByTheirDigits(t *testing.T) {
	fields := fieldsOf(map[string]string{"f": "float"})
	onEngines(t, func(t *testing.T, e engine) {
		rapid.Check(t, func(t *rapid.T) {
			g := generator{T: t}
			into := &model.Field{Name: "x", Type: types.Decimal(types.MaxPrecision, g.between(0, 20))}
			f := formula{"src.f", func(o *oracle) *big.Rat { return rat(o.record["f"]) }}.through(
				fmt.Sprintf("round(%%s, %d)", into.Type.Scale), func(n *big.Rat) *big.Rat { return roundedTo(n, into.Type.Scale) })
			records := make([]record, 10)
			for i := range records {
				x, _ := rat(fmt.Sprintf("%se%d", g.valueOf(types.Integer), g.between(-40, 25))).Float64()
				records[i] = record{"f": strconv.FormatFloat(x, 'g', -1, 64)}
			}
			compiled, _ := Scope{Source: &model.Dataset{Fields: fields}}.Assign(hclOf(f.source), into)
			outcomes, err := e.evaluate(compiled, fields, records...)
			if err != nil {
				t.Fatal(err)
			}
			for i, r := range records {
				if problem := f.verdict(r, into.Type, outcomes[i]); problem != "" {
					t.Fatalf("%s for %v: got %s, %s", f.source, r, outcomes[i], problem)
				}
			}
		})
	})
}
