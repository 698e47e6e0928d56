package promises

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	ref "bwc/tests/promises/reference"
)

// errorLimit is the errors.max of every DTP. No history reaches it.
const errorLimit = 1000

// GoString returns the model in HCL, which is also how a failed test shows it.
func (p *project) GoString() string {
	var w hclWriter
	for _, o := range p.objects {
		w.block(fmt.Sprintf("%s %q", o.Kind, o.Name), func() { w.object(o) })
	}
	for _, d := range p.dtps {
		w.block(fmt.Sprintf("dtp %q", d.Name), func() { w.dtp(d) })
	}
	return "\n" + string(hclwrite.Format([]byte(w.String())))
}

type hclWriter struct{ strings.Builder }

func (w *hclWriter) block(header string, body func()) {
	w.WriteString(header + " {\n")
	body()
	w.WriteString("}\n")
}

// set writes an attribute, unless its value is empty.
func (w *hclWriter) set(name, value string) {
	if value != "" && value != "[]" {
		w.WriteString(name + " = " + value + "\n")
	}
}

func (w *hclWriter) setIf(condition bool, name, value string) {
	if condition {
		w.set(name, value)
	}
}

func list(names []string) string { return "[" + strings.Join(names, ", ") + "]" }

func (w *hclWriter) object(o *ref.Object) {
	switch o.Kind {
	case "datasource":
		w.setIf(o.Snapshot, "delivery", `"snapshot"`)
		w.setIf(!o.Snapshot, "delivery", `"delta"`)
		w.set("selection", list(o.Selection))
		w.block("csv", func() { w.set("path", fmt.Sprintf(`"%s_*.csv"`, o.Name)) })
	case "cube":
		w.fields("characteristics", o, o.Key)
		w.fields("key_figures", o, o.Data())
		return
	case "dso":
		w.set("semantic_key", list(o.Key))
	case "view":
		w.set("sql", `"`+o.View.SQL+`"`)
		fallthrough
	default:
		w.set("key", list(only(o.Key, func(f string) bool { return f != o.ValidFrom })))
	}
	w.set("sequence", o.Sequence)
	w.set("valid_from", o.ValidFrom)
	w.set("valid_to", o.ValidTo)
	w.fields("fields", o, o.Names())
}

func (w *hclWriter) fields(block string, o *ref.Object, names []string) {
	w.block(block, func() {
		for _, f := range o.Fields {
			if f.MasterData != nil {
				f.Type = f.MasterData.Address()
			}
			if f.Required {
				f.Type = "{ type = " + f.Type + ", required = true }"
			}
			w.setIf(slices.Contains(names, f.Name), f.Name, f.Type)
		}
	})
}

func (w *hclWriter) dtp(d *ref.DTP) {
	w.set("from", d.From.Address())
	w.set("to", d.To.Address())
	w.setIf(d.Full, "mode", `"full"`)
	w.setIf(d.OnlyOnce, "only_once", "true")
	w.setIf(d.RequestByRequest, "request_by_request", "true")
	w.setIf(d.From.Snapshot, "delete_overlapping", fmt.Sprint(d.DeleteOverlapping))
	if d.RecordMode != nil {
		w.set("record_mode", d.RecordMode.HCL)
	}
	var parts []string
	for _, part := range d.Filter {
		parts = append(parts, part.HCL)
	}
	w.set("filter", strings.Join(parts, " && "))
	for _, l := range d.Lookups {
		w.block(fmt.Sprintf("lookup %q", l.Name), func() {
			w.set("from", l.From.Address())
			w.block("on =", func() { w.rules(l.On) })
			if l.AsOf != nil {
				w.set("as_of", l.AsOf.HCL)
			}
			w.setIf(l.Optional, "missing", `"null"`)
		})
	}
	w.block("rules", func() {
		w.rules(only(d.Rules, func(r ref.Rule) bool { return r.By != ref.Overwrite || r.HCL != "src."+r.Field }))
	})
	for i, check := range d.Checks {
		w.block(fmt.Sprintf(`check "c%d"`, i), func() {
			w.set("condition", check.HCL)
			w.set("message", `"no good"`)
		})
	}
	w.block("errors", func() {
		w.set("max", fmt.Sprint(errorLimit))
		w.set("semantic_group", list(d.SemanticGroup))
	})
}

func (w *hclWriter) rules(rules []ref.Rule) {
	for _, r := range rules {
		if r.By != ref.Overwrite {
			r.HCL = string(r.By) + "(" + r.HCL + ")"
		}
		w.set(r.Field, r.HCL)
	}
}
