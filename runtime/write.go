package runtime

import (
	"context"
	"errors"
)

// Write calls change with a warehouse that nobody else can change meanwhile, and does not keep it open.
func Write(ctx context.Context, c Config, change func(*Warehouse) error) (err error) {
	w, err := Open(ctx, c)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	return change(w)
}
