package spec

import "github.com/hashicorp/hcl/v2"

// Moved is a moved block. From or To is nil if it is in error.
type Moved struct {
	Range    hcl.Range
	From, To *Reference
}

func decodeMoved(b *body) *Moved {
	defer b.close()
	subject := func(name, example string) *Reference {
		s := b.required(name, example)
		if s == nil {
			return nil
		}
		ref := asReference(s.Expr)
		if ref == nil {
			b.errorf(s.Expr.Range(), "Invalid address", "Name an object or a field without quotes, such as dso.orders or dso.orders.amount.")
		}
		return ref
	}
	moved := &Moved{Range: b.at, From: subject("from", "dso.old_name"), To: subject("to", "dso.new_name")}
	b.optional("description")
	return moved
}
