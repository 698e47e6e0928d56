package spec

// Export is an export block.
type Export struct {
	Header
	From   *Reference
	Mode   Setting
	Format string
	Path   Setting
}

func decodeExport(b *body) *Export {
	export := &Export{From: b.address(b.required("from", "cube.sales")), Mode: b.optional("mode")}
	formats := []string{"csv", "parquet", "json", "excel"}
	format, inner := b.oneOf(formats...)
	if inner == nil {
		b.lacks(`csv { path = "out/sales.csv" }`, formats...)
		return export
	}
	export.Format, export.Path = format, inner.required("path", `"out/sales.csv"`)
	inner.close()
	return export
}
