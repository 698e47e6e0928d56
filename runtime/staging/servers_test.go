package staging_test

import (
	dbsql "database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"bwc/compiler/model"
	"bwc/runtime/ledger"
	"bwc/runtime/location"
	"bwc/runtime/staging"
	"bwc/tests/bucket"
)

func server(t testing.TB, variable string) *url.URL {
	address, err := url.Parse(os.Getenv(variable))
	if err != nil || address.Host == "" {
		t.Skipf("%s is not set; tests/servers.sh starts the server", variable)
	}
	return address
}

// connect returns the URL of a database, and a way to change it.
func connect(t testing.TB, engine string) (string, func(statements ...string)) {
	address, exec := "", func(string) error { return nil }
	open := func(driver, name string) {
		db, _ := dbsql.Open(driver, name)
		t.Cleanup(func() { db.Close() })
		exec = func(s string) error { _, err := db.Exec(s); return err }
	}
	switch engine {
	case "postgres":
		address = server(t, "BWC_TEST_POSTGRES").String()
		conn, err := pgconn.Connect(t.Context(), address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { conn.Close(t.Context()) })
		exec = func(s string) error { return conn.Exec(t.Context(), s).Close() }
	case "mysql":
		u := server(t, "BWC_TEST_MYSQL")
		address = u.String()
		open("mysql", fmt.Sprintf("%s@tcp(%s)%s?sql_mode=''", u.User, u.Host, u.Path))
	default:
		path := filepath.Join(t.TempDir(), "a b.db")
		address = "sqlite://" + path
		open("sqlite3", path)
	}
	return address, func(statements ...string) {
		t.Helper()
		for _, s := range statements {
			if err := exec(s); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestCursor(t *testing.T) {
	for engine, moment := range map[string]string{"postgres": "timestamp", "mysql": "datetime(6)", "sqlite": "datetime"} {
		t.Run(engine, func(t *testing.T) {
			address, exec := connect(t, engine)
			exec("DROP TABLE IF EXISTS events", "CREATE TABLE events (id text, other int, changed_at "+moment+")")
			add := func(id, clock string) {
				exec("INSERT INTO events VALUES ('" + id + "', 0, '2024-01-31 " + clock + "')")
			}
			f := newFixture(t, newStager(t), model.Reader{Format: model.Database, URL: address, Table: "events", Cursor: "changed_at"},
				fields("id", "changed_at timestamp"))
			f.expect()
			add("b", "10:00:00.000002")
			add("a", "10:00:00.000001")
			exec("INSERT INTO events (id) VALUES ('none')")
			f.expect("none|", "a|2024-01-31 10:00:00.000001", "b|2024-01-31 10:00:00.000002")
			if made := f.expect(); len(made) > 0 {
				t.Error("a read with nothing new made a request")
			}
			add("b", "10:00:00.000002") // a tie, and equal in all
			add("late", "09:59:30")
			f.expect("b|2024-01-31 10:00:00.000002")
			f.source.Source.Reader.Lookback = time.Minute
			f.expect("late|2024-01-31 09:59:30")
			add("c", "12:00:00")
			f.expect("c|2024-01-31 12:00:00")[0].Status = ledger.Undone
			f.expect("c|2024-01-31 12:00:00")
			if needed := fmt.Sprint(staging.Needed(f.source, f.ledger)); needed != "[1 5]" {
				t.Errorf("Needed = %s, want [1 5]", needed)
			}
		})
	}
}

func TestCursorNeverSkipsRowsQuietly(t *testing.T) {
	for _, engine := range []string{"postgres", "mysql", "sqlite"} {
		t.Run(engine, func(t *testing.T) {
			address, exec := connect(t, engine)
			exec("DROP TABLE IF EXISTS counters", "CREATE TABLE counters (id int, version int, code varchar(9))", "INSERT INTO counters VALUES (100, 1, '9')")
			f := newFixture(t, newStager(t), model.Reader{Format: model.Database, URL: address, Table: "counters", Cursor: "code"},
				fields("id integer", "version integer", "code integer"))
			f.refuses("is text", "cast it")
			f.source.Source.Reader.Cursor = "id"
			f.expect("100|1|9")
			f.source.Source.Reader.Cursor = "version"
			f.refuses("up to 100 of another cursor")
		})
	}
}

func TestPruneKeepsWhatACursorNeeds(t *testing.T) {
	address, exec := connect(t, "sqlite")
	exec("CREATE TABLE events (id text, n int)")
	f := newFixture(t, newStager(t), model.Reader{Format: model.Database, URL: address, Table: "events", Cursor: "n", LookbackCount: 5}, fields("id", "n integer"))
	for _, n := range []string{"NULL", "10", "12", "20", "22"} {
		exec("INSERT INTO events VALUES ('a', " + n + ")")
		f.expect("a|" + strings.TrimPrefix(n, "NULL"))
	}
	needed, dropped := staging.Needed(f.source, f.ledger), map[ledger.ID]bool{}
	for _, r := range f.ledger.All() {
		if !slices.Contains(needed, r.ID) {
			dropped[r.ID], r.Delivery.Parquet = true, ""
		}
	}
	// With request 4 undone, the cursor would stand at 12, among the dropped rows.
	if got := fmt.Sprint(needed, ledger.IDs(staging.Stranded(f.source, f.ledger, dropped))); got != "[1 4 5] [4]" {
		t.Errorf("needed and stranded are %s, want [1 4 5] [4]", got)
	}
	f.ledger.Get(5).Status = ledger.Undone
	f.source.Fields = append(f.source.Fields, fields("note")...) // the kept rows lack it, and are still known
	exec("ALTER TABLE events ADD note DEFAULT 'x'", "INSERT INTO events (id, n) VALUES ('late', 18), ('tie', 20)")
	f.expect("late|18|x", "tie|20|x", "a|22|x")
	f.source.Source.Reader.LookbackCount = 10
	f.refuses("request 3 has been pruned", "lookback")
}

func TestDatabaseSnapshot(t *testing.T) {
	const exact = "12345678901234567890.123456789"
	for engine, c := range map[string]struct {
		rows string
		want []string
	}{
		"postgres": {"(" + exact + ", '2024-01-31'), ('NaN', NULL)", []string{exact + "|2024-01-31", `||{"amount":"NaN"}`}},
		"mysql":    {"(" + exact + ", '0000-00-00')", []string{exact + "|"}},
		"sqlite":   {"(0.1, 'soon')", []string{`0.100000000||{"due":"soon"}`}},
	} {
		t.Run(engine, func(t *testing.T) {
			address, exec := connect(t, engine)
			exec("DROP TABLE IF EXISTS items", "CREATE TABLE items (amount numeric(38, 9), due date)", "INSERT INTO items VALUES "+c.rows)
			f := newFixture(t, newStager(t), model.Reader{Format: model.Database, URL: address, Query: "SELECT * FROM items;"},
				fields("amount decimal(38, 9)", "due date"))
			f.source.Source.Snapshot = true
			f.expect(c.want...)
			f.expect()
			exec("DELETE FROM items", "INSERT INTO items VALUES (NULL, NULL)")
			f.expect("|")
			exec("DROP TABLE items", "CREATE TABLE items (amount numeric(9, 3), written text)", "INSERT INTO items VALUES (1.234, '1,5')")
			f.source.Fields = fields("amount decimal(9, 3)", "written decimal(9, 3)")
			f.expect("1.234|1.500")
		})
	}
}

func TestLostConnectionLoadsNothing(t *testing.T) {
	address, _ := connect(t, "postgres")
	f := newFixture(t, newStager(t), model.Reader{Format: model.Database, URL: address,
		Query: "SELECT n, CASE WHEN n = 50000 THEN pg_terminate_backend(pg_backend_pid()) END AS ended FROM generate_series(1, 100000) AS n"},
		fields("n integer", "ended boolean"))
	f.refuses("terminating connection")
	if stored, _ := os.ReadDir(f.PSA); len(stored)+len(f.ledger.All()) > 0 {
		t.Error("a part of the rows was loaded")
	}
}

func TestPasswordsStayOutOfMessages(t *testing.T) {
	for _, variable := range []string{"BWC_TEST_POSTGRES", "BWC_TEST_MYSQL"} {
		u := server(t, variable)
		for _, form := range []string{"%s://bwc:hunter2@%s/bwc", "%s://bwc:1/hunter2@%s/bwc", "%s://bwc:hunter2%%@%s", "%s://bwc@%s/?password=hunter2&sslmode=x"} {
			reader := model.Reader{Format: model.Database, URL: fmt.Sprintf(form, u.Scheme, u.Host), Table: "items"}
			if message := newFixture(t, newStager(t), reader, items()).refuses(); strings.Contains(message, "hunter2") {
				t.Errorf("the password shows in: %s", message)
			}
		}
	}
}

func TestS3(t *testing.T) {
	folder, variables := bucket.Folder(t)
	for name, value := range variables {
		t.Setenv(name, value)
	}
	folder += "/"
	f := newFixture(t, newStager(t), model.Reader{Path: folder + "in_*.csv.gz"}, fields("n integer"))
	upload := func(name string) error {
		return location.Replace(t.Context(), "", folder+name, filepath.Join(f.Project, "local"))
	}

	f.put("local", gzipped("n\n1\n"))
	var uploads errgroup.Group
	uploads.SetLimit(8)
	for i := range 1001 { // the one that matches is on the listing's second page
		uploads.Go(func() error { return upload(fmt.Sprintf("in_%d.txt", i)) })
	}
	if uploads.Go(func() error { return upload("in_z.csv.gz") }); uploads.Wait() != nil {
		t.Fatal(uploads.Wait())
	}
	f.expect("1")
	f.expect()
	f.put("local", gzipped("n\n2\n"))
	if err := upload("in_z.csv.gz"); err != nil {
		t.Fatal(err)
	}
	f.refuses("has changed")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	f.refuses("credentials")
}
