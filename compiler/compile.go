// Package compiler resolves and checks a project's declarations, and gives its model.
package compiler

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"bwc/compiler/expr"
	"bwc/compiler/model"
	"bwc/spec"
)

// Options is what a model takes from outside its files.
type Options struct {
	Vars      map[string]string
	LookupEnv func(string) (string, bool)
}

type compiler struct {
	*model.Model
	diags     hcl.Diagnostics
	variables map[string]cty.Value
	locals    map[string]hcl.Expression
	pending   map[model.Address]func(*model.Dataset)
}

// Compile returns the model of a project, or nil if it has errors.
func Compile(p *spec.Project, o Options) (*model.Model, hcl.Diagnostics) {
	if p.Faulty {
		return nil, nil
	}
	c := &compiler{
		Model: &model.Model{
			Datasets: map[model.Address]*model.Dataset{}, DTPs: map[model.Address]*model.DTP{}, Exports: map[model.Address]*model.Export{},
			Chains: map[model.Address]*model.Chain{}, Needs: map[model.Address][]model.Address{},
		},
		variables: map[string]cty.Value{}, locals: map[string]hcl.Expression{}, pending: map[model.Address]func(*model.Dataset){},
	}
	for _, v := range p.Variables {
		if text, ok := o.Vars[v.Name]; !ok {
			c.variables[v.Name] = c.value(v.Default)
		} else if c.variables[v.Name] = cty.StringVal(text); v.Type.Numeric() {
			c.variables[v.Name], _ = cty.ParseNumberVal(text)
		}
	}
	for _, l := range p.Locals {
		c.locals[l.Name] = l.Expr
	}
	c.declare(p)
	for _, a := range slices.Sorted(maps.Keys(c.Datasets)) {
		c.complete(a)
	}
	for _, d := range p.DTPs {
		c.dtp(d)
	}
	for _, e := range p.Exports {
		x := &model.Export{Object: object(e.Header), From: c.dataset(e.From), Format: model.Format(e.Format), Path: c.text(e.Path), Delta: c.text(e.Mode) == "delta"}
		c.Exports[x.Address], c.Needs[x.Address] = x, []model.Address{address(e.From)}
	}
	for _, m := range p.Moves {
		c.Moves = append(c.Moves, model.Move{Place: place(m.Range),
			From: model.Subject{Object: address(m.From), Field: m.From.Field}, To: model.Subject{Object: address(m.To), Field: m.To.Field}})
	}
	for _, w := range p.Warehouses {
		if t := w.Trino; t != nil {
			c.Warehouse.Trino = &model.Trino{Place: place(w.Range), URL: c.text(t.URL), Catalog: c.text(t.Catalog), Staging: c.text(t.Staging),
				User: c.text(t.User), SchemaPrefix: c.text(t.SchemaPrefix), CAFile: c.text(t.CAFile)}
		}
	}
	if c.diags.HasErrors() {
		return nil, c.diags
	}
	c.order()
	for _, chain := range p.Chains {
		c.chain(chain)
	}
	return c.Model, c.diags
}

func (c *compiler) errorf(at hcl.Range, format string, args ...any) {
	c.diags = append(c.diags, &hcl.Diagnostic{Severity: hcl.DiagError, Summary: "Invalid model", Detail: fmt.Sprintf(format, args...), Subject: &at})
}

func (c *compiler) take(e *model.Expr, diags hcl.Diagnostics) *model.Expr {
	c.diags = append(c.diags, diags...)
	return e
}

func (c *compiler) value(s spec.Setting) cty.Value {
	if s == nil {
		return cty.NullVal(cty.String)
	}
	v, diags := s.Expr.Value(&hcl.EvalContext{Variables: map[string]cty.Value{"var": cty.ObjectVal(c.variables)}})
	c.diags = append(c.diags, diags...)
	return v
}

func (c *compiler) text(s spec.Setting) string {
	if v, err := convert.Convert(c.value(s), cty.String); err == nil && v.IsKnown() && !v.IsNull() {
		return v.AsString()
	}
	return ""
}

func (c *compiler) flag(s spec.Setting) bool { return c.text(s) == "true" }

func address(r *spec.Reference) model.Address { return model.NewAddress(model.Kind(r.Kind), r.Name) }
func place(r hcl.Range) model.Place           { return model.Place{File: r.Filename, Line: r.Start.Line} }

func object(h spec.Header) model.Object {
	return model.Object{Address: model.NewAddress(model.Kind(h.Kind), h.Name), Place: place(h.Range)}
}

func texts(names []spec.Name) (all []string) {
	for _, n := range names {
		all = append(all, n.Text)
	}
	return all
}

func textOf(n *spec.Name) string {
	if n == nil {
		return ""
	}
	return n.Text
}

func (c *compiler) dataset(r *spec.Reference) *model.Dataset {
	if d := c.complete(address(r)); d != nil {
		return d
	}
	c.errorf(r.Range, "There is no %s.", address(r))
	return &model.Dataset{}
}

func (c *compiler) complete(a model.Address) *model.Dataset {
	if fill := c.pending[a]; fill != nil {
		delete(c.pending, a)
		fill(c.Datasets[a])
	}
	return c.Datasets[a]
}

func (c *compiler) declare(p *spec.Project) {
	add := func(h spec.Header, l spec.Layout, rest func(*model.Dataset)) {
		o := object(h)
		c.Datasets[o.Address] = &model.Dataset{Object: o}
		c.pending[o.Address] = func(d *model.Dataset) { c.fields(d, l); rest(d) }
	}
	for _, s := range p.DataSources {
		add(s.Header, s.Layout, func(d *model.Dataset) {
			r := s.Reader
			footer, _ := strconv.Atoi(c.text(r.Footer))
			d.Source = &model.Source{
				Snapshot: c.text(s.Delivery) == "snapshot", ReuseNames: c.flag(s.ReuseNames), AllowEmpty: c.flag(s.AllowEmpty), Selection: texts(s.Selection),
				Reader: model.Reader{Format: model.Format(r.Format), Place: place(r.Range), Path: c.text(r.Path), Delimiter: c.text(r.Delimiter),
					Encoding: c.text(r.Encoding), NoHeader: c.text(r.Header) == "false", Footer: footer, DecimalMark: c.text(r.DecimalMark),
					DateFormat: c.text(r.DateFormat), TimeZone: c.text(r.TimeZone), Sheet: c.text(r.Sheet), Records: c.text(r.Records),
					URL: c.text(r.URL), Table: c.text(r.Table), Query: c.text(r.Query), Cursor: textOf(r.Cursor)},
			}
		})
	}
	for _, s := range p.MasterData {
		add(s.Header, s.Layout, func(d *model.Dataset) {
			d.Key, d.Sequence, d.ValidFrom, d.ValidTo = texts(s.Key), textOf(s.Sequence), textOf(s.ValidFrom), textOf(s.ValidTo)
			if d.ValidFrom != "" && !d.InKey(d.ValidFrom) {
				d.Key = append(d.Key, d.ValidFrom)
			}
		})
	}
	for _, s := range p.DSOs {
		add(s.Header, s.Layout, func(d *model.Dataset) { d.Key, d.Sequence = texts(s.SemanticKey), textOf(s.Sequence) })
	}
	for _, s := range p.Cubes {
		add(s.Header, spec.Layout{Fields: slices.Concat(s.Characteristics, s.KeyFigures)}, func(d *model.Dataset) { d.Key = d.Fields.Names()[:len(s.Characteristics)] })
	}
	for _, s := range p.Views {
		add(s.Header, s.Layout, func(d *model.Dataset) {
			d.Key, d.View = texts(s.Key), &model.View{Parts: s.SQL.Parts}
			for _, r := range s.SQL.Reads {
				d.View.Reads, c.Needs[d.Address] = append(d.View.Reads, c.dataset(r)), append(c.Needs[d.Address], address(r))
			}
		})
	}
}

func (c *compiler) fields(d *model.Dataset, l spec.Layout) {
	if l.FieldsFrom != nil {
		for _, f := range c.dataset(l.FieldsFrom).Fields {
			d.Fields = append(d.Fields, &model.Field{Name: f.Name, Type: f.Type, Place: f.Place})
		}
	}
	for _, s := range l.Fields {
		f := &model.Field{Name: s.Name.Text, Type: s.Type, Place: place(s.Name.Range), Required: c.flag(s.Required),
			Column: c.text(s.Column), Format: c.text(s.Format), Optional: c.flag(s.Optional)}
		if s.Master != nil {
			if f.Master = c.dataset(s.Master); len(f.Master.Key) > 0 {
				f.Type = f.Master.KeyFields()[0].Type
			}
		}
		if taken := d.Fields.Get(f.Name); taken != nil {
			*taken = *f
		} else {
			d.Fields = append(d.Fields, f)
		}
	}
}

func (c *compiler) dtp(s *spec.DTP) {
	d := &model.DTP{Object: object(s.Header), From: c.dataset(s.From), To: c.dataset(s.To), Full: c.text(s.Mode) == "full",
		OnlyOnce: c.flag(s.OnlyOnce), RequestByRequest: c.flag(s.RequestByRequest), SemanticGroup: texts(s.SemanticGroup)}
	if d.Loading() && d.From.Source.Snapshot {
		d.RequestByRequest = true
		d.DeleteOverlapping = c.flag(s.DeleteOverlapping) || s.DeleteOverlapping == nil && s.To.Kind != "master_data"
	}
	if number, percent := strings.CutSuffix(c.text(s.MaxErrors), "%"); percent {
		d.MaxErrors = &model.Limit{}
		d.MaxErrors.Percent, _ = strconv.ParseFloat(number, 64)
	} else if count, err := strconv.ParseInt(number, 10, 64); err == nil {
		d.MaxErrors = &model.Limit{Count: count}
	}
	scope := expr.Scope{Source: d.From, Lookups: map[string]*model.Lookup{}, Variables: c.variables, Locals: c.locals}
	for _, l := range s.Lookups {
		scope.Lookups[l.Name] = c.lookup(l, scope)
		d.Lookups = append(d.Lookups, scope.Lookups[l.Name])
	}
	if s.Filter != nil {
		parts, diags := scope.Filter(s.Filter.Expr)
		d.Filter, c.diags = parts, append(c.diags, diags...)
	}
	if s.RecordMode != nil {
		d.RecordMode = c.take(scope.Text(s.RecordMode.Expr))
	}
	results := map[string]*model.Expr{}
	for _, f := range d.To.Fields {
		rule := &model.Rule{Field: f}
		if a := attribute(s.Rules, f.Name); a != nil {
			var e hcl.Expression
			rule.Aggregation, e = expr.Aggregation(a.Expr)
			rule.Value = c.take(scope.Assign(e, f))
		} else if d.From.Fields.Get(f.Name) != nil {
			rule.Value = c.take(scope.Copy(f.Name, f, s.Range))
		} else {
			continue
		}
		d.Rules, results[f.Name] = append(d.Rules, rule), rule.Value
	}
	scope.Results = results
	for _, s := range s.Checks {
		check := &model.Check{Name: s.Name, Condition: c.take(scope.Condition(s.Condition.Expr))}
		if s.Message != nil {
			check.Message = c.take(scope.Text(s.Message.Expr))
		}
		d.Checks = append(d.Checks, check)
	}
	for _, input := range d.Inputs() {
		d.Full = d.Full || !d.Loading() && input.View != nil
		c.Needs[d.Address] = append(c.Needs[d.Address], input.Address)
	}
	c.DTPs[d.Address], d.To.Writers, c.Needs[d.To.Address] = d, append(d.To.Writers, d), append(c.Needs[d.To.Address], d.Address)
}

func attribute(all []*hcl.Attribute, name string) *hcl.Attribute {
	if i := slices.IndexFunc(all, func(a *hcl.Attribute) bool { return a.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

func (c *compiler) lookup(s *spec.Lookup, scope expr.Scope) *model.Lookup {
	l := &model.Lookup{Name: s.Name, From: c.dataset(s.From), Optional: c.text(s.Missing) == "null"}
	for _, f := range l.From.KeyFields() {
		switch a := attribute(s.On, f.Name); {
		case f.Name == l.From.ValidFrom && s.AsOf != nil:
			l.AsOf = c.take(scope.Key(s.AsOf.Expr, f))
		case a == nil:
			c.errorf(s.OnRange, "A lookup binds the whole key, but this one leaves out %s.", f.Name)
		default:
			l.On = append(l.On, model.Binding{Field: f, Value: c.take(scope.Key(a.Expr, f))})
		}
	}
	return l
}

func (c *compiler) order() {
	waiting := slices.Concat(slices.Collect(maps.Keys(c.Datasets)), slices.Collect(maps.Keys(c.DTPs)), slices.Collect(maps.Keys(c.Exports)))
	slices.Sort(waiting)
	for {
		i := slices.IndexFunc(waiting, func(a model.Address) bool {
			return !slices.ContainsFunc(c.Needs[a], func(need model.Address) bool { return slices.Contains(waiting, need) })
		})
		if i < 0 {
			return
		}
		c.Order, waiting = append(c.Order, waiting[i]), slices.Concat(waiting[:i], waiting[i+1:])
	}
}

func (c *compiler) chain(s *spec.Chain) {
	chain := &model.Chain{Object: object(s.Header)}
	for _, step := range s.Steps {
		if step.Action != "" {
			age, _ := model.ParseDuration(c.text(step.Age))
			chain.Steps = append(chain.Steps, model.Step{Action: model.Action(step.Action), Object: address(step.Object), OlderThan: age})
		} else if steps, err := c.Select(string(address(step.Object))); err != nil {
			c.errorf(step.Object.Range, "%v", err)
		} else {
			chain.Steps = append(chain.Steps, steps...)
		}
	}
	c.Chains[chain.Address] = chain
}
