package staging

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/zeebo/xxh3"

	"bwc/compiler/model"
	"bwc/runtime/location"
)

// hashFile returns the hash of a file, and that of its first bytes.
func hashFile(ctx context.Context, path string, first int64) (whole, ofFirst string, err error) {
	f, err := os.Open(path)
	if err != nil {
		return "", "", err
	}
	defer f.Close()
	h, buffer := xxh3.New(), make([]byte, 128<<10)
	take := func(r io.Reader) (string, error) {
		for ctx.Err() == nil {
			n, err := io.CopyBuffer(h, io.LimitReader(r, 64<<20), buffer)
			if n == 0 || err != nil {
				return fmt.Sprintf("%x", h.Sum128().Bytes()), err
			}
		}
		return "", ctx.Err()
	}
	ofFirst, firstErr := take(io.LimitReader(f, first))
	whole, err = take(f)
	return whole, ofFirst, errors.Join(firstErr, err)
}

// stamps remembers the hash that went with each file's stamp, so that an unchanged file is not opened.
type stamps struct {
	path    string
	files   map[model.Address]map[string]stamped
	changed bool
}

type stamped struct {
	Stamp string `json:"stamp"`
	Hash  string `json:"hash"`
}

func loadStamps(path string) *stamps {
	s := &stamps{path: path}
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, &s.files) != nil || s.files == nil {
		s.files = map[model.Address]map[string]stamped{}
	}
	return s
}

func (s *stamps) hash(source model.Address, f location.File) (hash string, known bool) {
	entry := s.files[source][f.Name]
	return entry.Hash, f.Stamp != "" && entry.Stamp == f.Stamp
}

func (s *stamps) put(source model.Address, f location.File, hash string) {
	if f.Stamp == "" {
		return
	}
	if s.files[source] == nil {
		s.files[source] = map[string]stamped{}
	}
	s.files[source][f.Name], s.changed = stamped{f.Stamp, hash}, true
}

// save writes the stamps, without those of a DataSource's files that are gone.
// A file that a crash has torn does not parse, and so counts as lost.
func (s *stamps) save(source model.Address, listed []location.File) error {
	if !s.changed {
		return nil
	}
	kept := make(map[string]stamped, len(listed))
	for _, f := range listed {
		if entry, ok := s.files[source][f.Name]; ok {
			kept[f.Name] = entry
		}
	}
	s.files[source], s.changed = kept, false
	text, err := json.Marshal(s.files)
	if err != nil {
		return err
	}
	return os.WriteFile(s.path, text, 0o666)
}
