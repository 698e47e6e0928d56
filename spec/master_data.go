package spec

// MasterData is a master_data block.
type MasterData struct {
	Header
	Layout
	Key                []Name
	Sequence           *Name
	ValidFrom, ValidTo *Name
}

func decodeMasterData(b *body) *MasterData {
	return &MasterData{
		Key:       b.fieldNames(b.required("key", "[material]")),
		Layout:    decodeLayout(b, targetField),
		Sequence:  b.fieldName(b.optional("sequence")),
		ValidFrom: b.fieldName(b.optional("valid_from")),
		ValidTo:   b.fieldName(b.optional("valid_to")),
	}
}
