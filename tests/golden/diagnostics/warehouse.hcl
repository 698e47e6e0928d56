warehouse {
  trino {
    url           = "https://etl:secret@trino.example.com"
    catalog       = "iceberg"
    staging       = "gs://etl/staging"
    schema_prefix = "Test-"
  }
}
