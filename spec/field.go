package spec

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"bwc/compiler/types"
)

// Layout is the fields of an object: those that it takes from another, and its own.
type Layout struct {
	FieldsFrom *Reference
	Fields     []*Field
}

// Field is name = TYPE, or name = { type = TYPE, ... }.
type Field struct {
	Name Name
	// Type is the zero Type if Master stands for it, or if it is in error.
	Type        types.Type
	TypeRange   hcl.Range
	Master      *Reference
	Description Setting

	Required                 Setting // in a target
	Column, Format, Optional Setting // in a DataSource
}

// fieldRole decides which options a field may have.
type fieldRole int

const (
	sourceField fieldRole = iota
	targetField
	viewField
)

func decodeLayout(b *body, role fieldRole) Layout {
	from := b.optional("fields_from")
	inner := b.block("fields")
	layout := Layout{FieldsFrom: b.address(from), Fields: decodeFields(inner, role)}
	if from == nil && len(layout.Fields) == 0 {
		b.lacksFields("fields", inner)
	}
	return layout
}

// lacksFields reports a block of fields that is absent or empty.
func (b *body) lacksFields(kind string, inner *body) {
	switch {
	case inner == nil:
		b.lacks(kind+" { quantity = integer }", kind)
	case len(inner.syntax.Blocks) == 0:
		b.errorf(inner.at, "No fields", "This block needs at least one line such as quantity = integer.")
	}
}

func decodeFields(b *body, role fieldRole) []*Field {
	if b == nil {
		return nil
	}
	var fields []*Field
	for _, entry := range b.entries() {
		f := &Field{Name: Name{entry.Name, entry.NameRange}}
		typ := entry
		if object, ok := entry.Expr.(*hclsyntax.ObjectConsExpr); ok {
			typ = f.decodeOptions(b.openObject("this field's options", object), role)
		}
		if typ != nil {
			f.decodeType(b.decoder, typ.Expr, role)
		}
		fields = append(fields, f)
	}
	return fields
}

func (f *Field) decodeOptions(b *body, role fieldRole) (typ Setting) {
	defer b.close()
	typ, f.Description = b.required("type", "string"), b.optional("description")
	switch role {
	case sourceField:
		f.Column, f.Format, f.Optional = b.optional("column"), b.optional("format"), b.optional("optional")
	case targetField:
		f.Required = b.optional("required")
	case viewField:
	}
	return typ
}

func (f *Field) decodeType(d *decoder, e hcl.Expression, role fieldRole) {
	f.TypeRange = e.Range()
	switch ref := asReference(e); {
	case ref == nil:
		f.Type = d.valueType(e)
	case role == targetField:
		f.Master = d.objectReference(e)
	default:
		d.errorf(e.Range(), "Invalid type", "Only a field of a DSO, a cube or master data is checked against master data. Write a plain type here, such as string.")
	}
}
