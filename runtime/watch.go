package runtime

import (
	"context"
	"os"
	"time"
)

// Pulse is what can be known of a warehouse without opening it.
type Pulse struct {
	// Writer is the process that is changing the warehouse now, if any.
	Writer *Activity
	// Touched moves whenever a writer comes or goes.
	Touched time.Time
}

// Watch returns a warehouse's pulse. It takes no lock, so it can be called as often as one likes.
func Watch(ctx context.Context, c Config) (p Pulse, _ error) {
	dir, err := c.folder()
	if err != nil {
		return p, err
	}
	if info, err := os.Stat(string(dir)); err == nil { // each writer announces itself in a file there
		p.Touched = info.ModTime()
	}
	client, writer := dialWriter(ctx, dir)
	if client == nil {
		return p, nil
	}
	p.Writer = writer
	return p, client.Close()
}
