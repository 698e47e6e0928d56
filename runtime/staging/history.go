package staging

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bwc/compiler/model"
	"bwc/runtime/ledger"
)

// history is what a DataSource has loaded, arranged for the rules about files.
type history struct {
	source *model.Dataset
	ledger *ledger.Ledger
	reload bool

	byName map[string]past
	// byHash names a standing file with records, for each content.
	byHash map[string]string
	// incomplete is the newest snapshot, if the DataSource has gained a field since. A reload takes it again.
	incomplete *ledger.Request
}

// past is what has been loaded from one path.
type past struct {
	// standing is its newest request that stands, if any.
	standing *ledger.Request
	// undone is the requests after that one.
	undone []*ledger.Request
}

func newHistory(source *model.Dataset, l *ledger.Ledger, reload bool) *history {
	h := &history{source: source, ledger: l, reload: reload, byName: map[string]past{}, byHash: map[string]string{}}
	for _, r := range l.Of(source.Address) {
		if r.Delivery == nil || r.Status == ledger.Failed {
			continue
		}
		p := h.byName[r.Delivery.File]
		if r.Stands() {
			p = past{standing: r}
			h.remember(*r.Delivery, r.Read)
		} else {
			p.undone = append(p.undone, r)
		}
		h.byName[r.Delivery.File] = p
	}
	if source.Source.Snapshot && reload {
		if psa := l.PSA(source.Address); len(psa) > 0 && len(heldBy(source.Fields, psa[len(psa)-1])) < len(source.Fields) {
			h.incomplete = psa[len(psa)-1]
		}
	}
	return h
}

// heldBy returns the fields that a request was read with.
func heldBy(fields model.Fields, r *ledger.Request) model.Fields {
	return slices.DeleteFunc(slices.Clone(fields), func(f *model.Field) bool { return r.Delivery.Fields[f.Name].Kind == "" })
}

func (h *history) remember(d ledger.Delivery, records int64) {
	if d.Before+records > 0 {
		h.byHash[d.Hash] = d.File
	}
}

// knows reports whether anything was ever loaded from a path.
func (h *history) knows(name string) bool {
	_, known := h.byName[name]
	return known
}

// skips reports whether a file with this content has nothing new.
func (h *history) skips(name, hash string) bool {
	p := h.byName[name]
	return p.standing != nil && p.standing.Delivery.Hash == hash && p.standing != h.incomplete ||
		len(p.undone) > 0 && p.undone[len(p.undone)-1].Delivery.Hash == hash && !h.reload
}

// continued returns the request that a changed file must have grown from, or nil if it is loaded whole.
func (h *history) continued(name string) *ledger.Request {
	if h.source.Source.Snapshot || h.source.Source.ReuseNames {
		return nil
	}
	return h.byName[name].standing
}

// changed is the refusal of a file that has changed other than by growing.
func (h *history) changed(since *ledger.Request) error {
	first := since
	for _, r := range h.ledger.Of(h.source.Address) {
		if r.Stands() && r.Delivery != nil && r.Delivery.File == since.Delivery.File && r.Delivery.Before == 0 {
			first = r
		}
	}
	return fmt.Errorf("it has changed since request %d loaded it, and loading it again could count records twice. "+
		"If it is a correction, give `bwc undo %d --cascade` and run again; if each delivery comes under this name, "+
		"set reuse_names = true; if each is complete, set delivery = \"snapshot\"", since.ID, first.ID)
}

// admit gives a delivery its place in the order, or refuses it.
func (h *history) admit(s *Staged) error {
	p := h.byName[s.Delivery.File]
	original, copied := h.byHash[s.Delivery.Hash]
	if copied && p.standing == nil && !h.source.Source.Snapshot && !h.reload {
		return fmt.Errorf("it is a copy of %s, which is loaded already. Remove it or, to load its records once more, run with --reload", original)
	}
	if len(p.undone) > 0 {
		s.Delivery.Place = placeOf(p.undone[0])
		if undos := h.overtaking(s.Delivery.Place); len(undos) > 0 {
			return fmt.Errorf("it keeps the place of the undone request %d, but later files stand posted, and it must not overwrite them. "+
				"Undo their postings, with only_once = false meanwhile if a DTP has it, so that the next run posts them again: %s", p.undone[0].ID, strings.Join(undos, " and "))
		}
	}
	h.remember(s.Delivery, s.Records)
	return nil
}

// overtaking returns the commands that undo the postings, where order matters, of files behind a place.
func (h *history) overtaking(place ledger.ID) (undos []string) {
	named := map[model.Address]bool{}
	for _, r := range h.ledger.All() {
		if !r.Stands() || !r.Target.Keyed() && !r.Replaces || named[r.Target] {
			continue
		}
		for _, id := range r.Fetched {
			if file := h.ledger.Get(id); file.Object == h.source.Address && file.Stands() && placeOf(file) > place {
				undos = append(undos, fmt.Sprintf("`bwc undo %d --cascade`", r.ID))
				named[r.Target] = true
				break
			}
		}
	}
	return undos
}

func placeOf(r *ledger.Request) ledger.ID { return cmp.Or(r.Delivery.Place, r.ID) }
