package sql

// duckdbFunctions spells the operations that DuckDB has no one function for.
var duckdbFunctions = map[string]string{
	// try gives null where its argument fails, and fails tells such a failure from an honest null.
	"try":   "TRY($1)",
	"fails": "(TRY(struct_pack(v := $1)) IS NULL)",

	// quotient divides whole numbers and drops the remainder.
	"quotient": "($1 // $2)",

	// text_object builds a JSON object from names and texts, without the null ones; member reads one.
	"text_object": "CAST(json_merge_patch('{}', json_object($*)) AS VARCHAR)",
	"member":      "json_extract_string($1, $2)",

	// latest gives the value, even a null, that goes with the greatest second argument.
	"latest": "arg_max_null($1, $2)",

	// The position of a record among the Parquet files that a query reads.
	"parquet_row":  "file_row_number",
	"parquet_file": "CAST(file_index AS BIGINT)",
}
