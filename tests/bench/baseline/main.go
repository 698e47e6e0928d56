// Command baseline runs SQL on a DuckDB database and prints the last statement's first value.
// It links nothing else, so that it starts as quickly as a process with DuckDB can.
//
//	baseline DATABASE SQL
package main

import (
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"

	_ "github.com/duckdb/duckdb-go/v2"
)

func main() {
	db, err := sql.Open("duckdb", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	var value sql.NullString
	if err := db.QueryRow(os.Args[2]).Scan(&value); err != nil && !errors.Is(err, sql.ErrNoRows) {
		log.Fatal(err)
	}
	if err := db.Close(); err != nil {
		log.Fatal(err)
	}
	fmt.Print(value.String)
}
