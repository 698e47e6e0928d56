package model

// Warehouse says which engine holds the data. Its zero value is the embedded DuckDB.
type Warehouse struct {
	Trino *Trino
}

// Trino is a cluster with an Iceberg catalog. Its password is never part of a model.
type Trino struct {
	Place   Place
	URL     string
	Catalog string
	// Staging is a folder or an s3:// URL that both bwc and the cluster can reach.
	Staging string
	// StagingCatalog is the Hive catalog through which the cluster reads it. Empty is "hive".
	StagingCatalog string

	User         string
	SchemaPrefix string
	CAFile       string

	// UnsetEnv is as in Reader: the model compiles, but the cluster cannot be used.
	UnsetEnv []string
}
