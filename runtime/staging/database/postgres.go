package database

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

type postgres struct{ conn *pgconn.PgConn }

func openPostgres(ctx context.Context, address string) (Source, error) {
	config, err := pgconn.ParseConfig(address)
	if err != nil {
		return nil, errors.New("the url has a setting that PostgreSQL's driver does not take") // its own message quotes the url
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	p := postgres{conn}
	err = conn.Exec(ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL client_encoding = 'UTF8';
		SET LOCAL DateStyle = 'ISO'; SET LOCAL TimeZone = 'UTC'; SET LOCAL extra_float_digits = 3`).Close()
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p postgres) Columns(ctx context.Context, query string) (columns []Column, err error) {
	description, err := p.conn.Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, err
	}
	for _, field := range description.Fields {
		isText := slices.Contains([]uint32{pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID}, field.DataTypeOID)
		columns = append(columns, Column{field.Name, isText})
	}
	return columns, nil
}

// rowWriter relies on the protocol, which sends each row of a COPY as one message.
type rowWriter func(line []byte) error

func (w rowWriter) Write(line []byte) (int, error) { return len(line), w(line) }

func (p postgres) Rows(ctx context.Context, query string, each func([]byte) error) error {
	_, err := p.conn.CopyTo(ctx, rowWriter(each), "COPY ("+query+") TO STDOUT (FORMAT csv)")
	return err
}

func (postgres) Identifier(name string) string { return quote(name, `"`) }

func (postgres) Text(column string) string { return column }

func (postgres) AtLeast(column, value string, _ bool) string {
	return column + " >= " + quote(value, "'")
}

func (p postgres) Close() { p.conn.Close(context.Background()) }
