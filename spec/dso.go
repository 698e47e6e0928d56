package spec

// DSO is a dso block.
type DSO struct {
	Header
	Layout
	SemanticKey []Name
	Sequence    *Name
}

func decodeDSO(b *body) *DSO {
	return &DSO{
		SemanticKey: b.fieldNames(b.required("semantic_key", "[order_no, item]")),
		Layout:      decodeLayout(b, targetField),
		Sequence:    b.fieldName(b.optional("sequence")),
	}
}
