package spec

import "github.com/hashicorp/hcl/v2"

// Warehouse is the warehouse block, which picks the engine.
type Warehouse struct {
	Range hcl.Range
	Trino *Trino // nil for DuckDB
}

// Trino is the trino block of a warehouse.
type Trino struct {
	URL, Catalog, Staging      Setting
	User, SchemaPrefix, CAFile Setting
	StagingCatalog             Setting
}

func decodeWarehouse(b *body) *Warehouse {
	defer b.close()
	b.optional("description")
	warehouse := &Warehouse{Range: b.at}
	engine, inner := b.oneOf("duckdb", "trino")
	if inner == nil {
		return warehouse
	}
	defer inner.close()
	if engine == "trino" {
		warehouse.Trino = &Trino{
			URL:            inner.required("url", `"https://trino.example.com:8443"`),
			Catalog:        inner.required("catalog", `"iceberg"`),
			Staging:        inner.required("staging", `"s3://bucket/staging"`),
			User:           inner.optional("user"),
			SchemaPrefix:   inner.optional("schema_prefix"),
			StagingCatalog: inner.optional("staging_catalog"),
			CAFile:         inner.optional("ca_file"),
		}
	}
	return warehouse
}
