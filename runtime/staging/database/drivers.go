package database

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/csv"
	"errors"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	_ "github.com/mattn/go-sqlite3" // registers the driver
)

const connectTimeout = 30 * time.Second

// session is a Source behind database/sql.
type session struct {
	db *sql.DB
	tx *sql.Tx
}

func begin(ctx context.Context, db *sql.DB, options *sql.TxOptions) (session, error) {
	tx, err := db.BeginTx(ctx, options)
	if err != nil {
		db.Close()
	}
	return session{db, tx}, err
}

func (s session) Columns(ctx context.Context, query string) ([]Column, error) {
	rows, err := s.tx.QueryContext(ctx, query+" LIMIT 0")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	described, err := rows.ColumnTypes()
	columns := make([]Column, len(described))
	for i, c := range described {
		typeName := strings.ToUpper(c.DatabaseTypeName())
		columns[i] = Column{c.Name(), strings.Contains(typeName, "CHAR") || strings.Contains(typeName, "TEXT")}
	}
	return columns, err
}

func (s session) Rows(ctx context.Context, query string, each func([]byte) error) error {
	rows, err := s.tx.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	values, targets, cells := make([]sql.NullString, len(names)), make([]any, len(names)), make([]string, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	var line bytes.Buffer
	encoder := csv.NewWriter(&line)
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, v := range values {
			cells[i] = v.String
		}
		line.Reset()
		if err := cmp.Or(encoder.WriteAll([][]string{cells}), each(line.Bytes())); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Identifier uses backticks also for SQLite, which takes an unknown name in double quotes for a text.
func (session) Identifier(name string) string { return quote(name, "`") }

func (s session) Close() {
	_ = s.tx.Rollback() // it has changed nothing
	s.db.Close()
}

type mySQL struct{ session }

func openMySQL(ctx context.Context, address *url.URL) (Source, error) {
	settings := address.Query()
	settings.Set("time_zone", "'+00:00'")
	settings.Set("parseTime", "false")
	settings.Set("tls", cmp.Or(settings.Get("tls"), "preferred"))
	config, err := mysql.ParseDSN("tcp(" + address.Host + ")/?" + settings.Encode())
	if err != nil {
		return nil, errors.New("the url has a setting that MySQL's driver does not take")
	}
	config.User, config.DBName = address.User.Username(), strings.TrimPrefix(address.Path, "/")
	config.Passwd, _ = address.User.Password()
	config.Timeout, config.Logger = cmp.Or(config.Timeout, connectTimeout), &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	s, err := begin(ctx, sql.OpenDB(connector), &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	return mySQL{s}, err
}

func (mySQL) Text(column string) string { return column }

func (mySQL) AtLeast(column, value string, isTime bool) string {
	if isTime { // a zero date counts as null
		return column + " >= " + quote(value, "'") + " OR " + column + " < '0001-01-01'"
	}
	return column + " >= " + value
}

type sqlite struct{ session }

func openSQLite(ctx context.Context, base, path string) (Source, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	db, err := sql.Open("sqlite3", "file:"+(&url.URL{Path: path}).EscapedPath()+"?mode=ro")
	if err != nil {
		return nil, err
	}
	s, err := begin(ctx, db, nil)
	return sqlite{s}, err
}

// Text hides the column's declared type, by which the driver would turn a bad date into the year 1.
func (sqlite) Text(column string) string { return "CAST(" + column + " AS TEXT)" }

// AtLeast goes by julianday, since SQLite keeps times as text in any form. That is exact only to a millisecond.
func (sqlite) AtLeast(column, value string, isTime bool) string {
	if isTime {
		return "coalesce(julianday(" + column + ") >= julianday(" + quote(value, "'") + ", '-1 second'), true)"
	}
	return "CAST(" + column + " AS NUMERIC) >= " + value
}
