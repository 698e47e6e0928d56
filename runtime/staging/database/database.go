// Package database streams the rows of a table or query from PostgreSQL, MySQL or SQLite, as text.
package database

import (
	"context"
	"errors"
	"net/url"
	"strings"
)

// Column is a column of a query.
type Column struct {
	Name   string
	IsText bool
}

// Source is a connection that reads in one read-only transaction.
type Source interface {
	// Columns describes a query without running it.
	Columns(ctx context.Context, query string) ([]Column, error)
	// Rows calls each with every row of a query, as a line of CSV with its end. A null is an empty cell.
	Rows(ctx context.Context, query string, each func(line []byte) error) error
	// Identifier quotes a name.
	Identifier(name string) string
	// Text selects a column so that Rows gives it as it is stored.
	Text(column string) string
	// AtLeast compares a column with a number or, if isTime, a date or timestamp in UTC. It may let more rows through.
	AtLeast(column, value string, isTime bool) string
	Close()
}

// Open connects to a postgres://, mysql:// or sqlite:// URL. The path of the last starts from the folder base.
func Open(ctx context.Context, address, base string) (Source, error) {
	switch scheme, rest, _ := strings.Cut(address, "://"); scheme {
	case "sqlite":
		return openSQLite(ctx, base, rest)
	case "postgres", "postgresql", "mysql", "mariadb":
		// A password with a bare /, ? or # would be taken for a host or a path, and show in messages as that.
		parsed, err := url.Parse(address)
		login, _, hasLogin := strings.Cut(rest, "@")
		if err != nil || hasLogin && parsed.User == nil && strings.Contains(login, ":") || strings.Contains(parsed.Path+parsed.Fragment, "@") {
			return nil, errors.New("the url does not parse; in a password, write characters such as / ? # @ % as %2F %3F %23 %40 %25")
		}
		if strings.HasPrefix(scheme, "postgres") {
			return openPostgres(ctx, address)
		}
		return openMySQL(ctx, parsed)
	}
	return nil, errors.New("the url must begin with postgres://, mysql:// or sqlite://")
}

// Table returns the query for all of a table, whose name may have a schema.
func Table(s Source, name string) string {
	parts := strings.Split(name, ".")
	for i, part := range parts {
		parts[i] = s.Identifier(part)
	}
	return "SELECT * FROM " + strings.Join(parts, ".")
}

func quote(text, mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }
