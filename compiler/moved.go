package compiler

import (
	"slices"

	"bwc/compiler/model"
	"bwc/spec"
)

func (c *compiler) compileMoves() {
	subject := func(r *spec.Reference) model.Subject { return model.Subject{Object: address(r), Field: r.Field} }
	moves := slices.DeleteFunc(slices.Clone(c.project.Moves), func(s *spec.Moved) bool { return s.From == nil || s.To == nil })
	next, taken := map[model.Subject]model.Subject{}, map[model.Subject]bool{}
	for _, s := range moves {
		from, to := subject(s.From), subject(s.To)
		if _, twice := next[from]; twice || taken[to] {
			c.errorf(s.Range, "Ambiguous move", "Another moved block starts or ends at the same name. Remove one of them.")
		}
		next[from], taken[to] = to, true
	}
	// today follows an object through later renames.
	today := func(a model.Address) model.Address {
		for range len(moves) {
			if to, moved := next[model.Subject{Object: a}]; moved {
				a = to.Object
			} else {
				break
			}
		}
		return a
	}

	for _, s := range moves {
		from, to := subject(s.From), subject(s.To)
		c.Moves = append(c.Moves, model.Move{Place: place(s.Range), From: from, To: to})
		_, movesOn := next[to]
		owner := c.Datasets[today(to.Object)]
		switch _, stillThere := c.declared[from.Object]; {
		case s.From.Kind != s.To.Kind || (from.Field == "") != (to.Field == ""):
			c.errorf(s.Range, "Invalid move", "moved renames an object within its kind, or a field within its object, and %s cannot become %s.", from, to)
		case from.Field == "" && stillThere, from.Field != "" && owner != nil && owner.Fields.Get(from.Field) != nil:
			c.errorf(s.From.Range, "Invalid move", "%s is still declared. Rename it, or remove this block.", from)
		case from.Field != "" && today(from.Object) != today(to.Object):
			c.errorf(s.Range, "Invalid move", "A field can be renamed, but cannot move to another object.")
		case from.Field == "":
			final := *s.To
			final.Name = today(to.Object).Name()
			c.resolve(&final, "What moves", append([]model.Kind{model.DTPKind, model.ExportKind}, datasetKinds...)...)
		case owner == nil:
			c.resolve(s.To, "What has fields", datasetKinds...)
		case !movesOn && len(owner.Fields) > 0:
			c.field(owner, &spec.Name{Text: to.Field, Range: s.To.Range})
		}
	}
}
