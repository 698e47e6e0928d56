package runtime

import (
	"context"
	"net"
	"net/rpc"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"bwc/compiler/sql"
	"bwc/runtime/engine"
	"bwc/runtime/lock"
)

// DuckDB lets no other process open a database that is being written. So the writer answers
// Inspect's queries itself, from committed data, on a socket that only its own user can reach.

const (
	socketName = "bwc.sock"
	// lingerTime is how long a writer that is done waits for its readers.
	lingerTime = 5 * time.Second
)

type relay struct {
	listener net.Listener
	service  *relayService
	serving  sync.WaitGroup
	cancel   context.CancelFunc
}

type relayService struct {
	ctx      context.Context
	querier  engine.Querier
	progress atomic.Pointer[Progress]
}

// startRelay starts to answer readers, and tells holder where. If it cannot, they wait for the lock.
func startRelay(q engine.Querier, dir folder, holder *lock.Holder) *relay {
	if killed, ok := lock.ReadHolder(string(dir)); ok && filepath.Base(killed.Socket) == socketName {
		removeSocket(killed.Socket)
	}
	ctx, cancel := context.WithCancel(context.Background())
	r := &relay{service: &relayService{ctx: ctx, querier: q}, cancel: cancel}
	private, err := os.MkdirTemp("", "bwc-") // the warehouse's own path may be too long for a socket
	if err != nil {
		return r
	}
	socket := filepath.Join(private, socketName)
	if r.listener, err = net.Listen("unix", socket); err != nil {
		removeSocket(socket)
		return r
	}
	holder.Socket = socket
	r.serving.Go(r.accept)
	return r
}

func (r *relay) accept() {
	for {
		conn, err := r.listener.Accept()
		if err != nil {
			return
		}
		context.AfterFunc(r.service.ctx, func() { conn.Close() })
		r.serving.Go(func() {
			server := rpc.NewServer()
			if server.RegisterName("Writer", r.service) == nil {
				server.ServeConn(conn)
			}
		})
	}
}

func (r *relay) stop() {
	if r == nil {
		return
	}
	defer r.cancel()
	if r.listener != nil {
		r.listener.Close()
		removeSocket(r.listener.Addr().String())
		defer time.AfterFunc(lingerTime, r.cancel).Stop()
		r.serving.Wait()
	}
}

func removeSocket(path string) {
	_ = os.Remove(path)
	_ = os.Remove(filepath.Dir(path))
}

// Query runs a query for a reader.
func (s *relayService) Query(text string, rows *[]engine.Row) (err error) {
	*rows, err = s.querier.Query(s.ctx, sql.Raw{Parts: []string{text}}, sql.Bindings{})
	return err
}

// Progress tells a reader what the writer is doing.
func (s *relayService) Progress(_ struct{}, p *Progress) error {
	if now := s.progress.Load(); now != nil {
		*p = *now
	}
	return nil
}

// Activity is a writer at work.
type Activity struct {
	lock.Holder
	Progress Progress `json:"progress"`
}

// relayClient queries a warehouse through its writer.
type relayClient struct{ *rpc.Client }

// dialWriter returns nil if no writer answers.
func dialWriter(ctx context.Context, dir folder) (*relayClient, *Activity) {
	holder, ok := lock.ReadHolder(string(dir))
	if !ok || holder.Socket == "" {
		return nil, nil
	}
	connection, err := rpc.Dial("unix", holder.Socket)
	if err != nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lingerTime)
	defer cancel()
	client := &relayClient{connection}
	progress, err := call[Progress](ctx, client, "Writer.Progress", struct{}{})
	if err != nil {
		client.Close()
		return nil, nil
	}
	return client, &Activity{holder, progress}
}

func (c *relayClient) Query(ctx context.Context, q sql.Query, b sql.Bindings) ([]engine.Row, error) {
	return call[[]engine.Row](ctx, c, "Writer.Query", sql.DuckDB.Print(q, b))
}

func call[Reply, Args any](ctx context.Context, c *relayClient, method string, args Args) (none Reply, _ error) {
	reply := new(Reply)
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case done := <-c.Go(method, args, reply, nil).Done:
		return *reply, done.Error
	}
}
