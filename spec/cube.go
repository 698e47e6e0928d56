package spec

// Cube is a cube block.
type Cube struct {
	Header
	Characteristics []*Field
	KeyFigures      []*Field
}

func decodeCube(b *body) *Cube {
	fields := func(kind string) []*Field {
		inner := b.block(kind)
		decoded := decodeFields(inner, targetField)
		if len(decoded) == 0 {
			b.lacksFields(kind, inner)
		}
		return decoded
	}
	return &Cube{Characteristics: fields("characteristics"), KeyFigures: fields("key_figures")}
}
