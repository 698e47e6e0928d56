package ledger

import (
	"time"

	"bwc/compiler/model"
	"bwc/compiler/types"
)

// ID numbers requests from 1, across the warehouse.
type ID int64

// Kind is what a request did.
type Kind string

// The kinds of request.
const (
	Stage     Kind = "stage" // a delivery into the PSA
	Delta     Kind = "delta"
	Full      Kind = "full"
	Replay    Kind = "replay"
	InitDelta Kind = "init_delta"
	Export    Kind = "export"
	Compress  Kind = "compress"
	Prune     Kind = "prune"
	Apply     Kind = "apply" // a change of the model
)

// Status is what has become of a request.
type Status string

// The statuses.
const (
	OK       Status = "ok"
	Failed   Status = "failed"
	Undone   Status = "undone"
	Replaced Status = "replaced"
)

// Request is one change to one object's data. Its JSON form is part of the warehouse format.
type Request struct {
	ID         ID            `json:"id"`
	Object     model.Address `json:"object"`
	Kind       Kind          `json:"kind"`
	Status     Status        `json:"status"`
	Message    string        `json:"message,omitempty"`
	StartedAt  time.Time     `json:"started_at"`
	FinishedAt time.Time     `json:"finished_at"`
	Counts
	OSUser    string `json:"os_user"`
	ModelHash string `json:"model_hash"`

	// Target is the dataset whose rows it changed, if any.
	Target model.Address `json:"target,omitempty"`
	// Fetched is the PSA requests that a loading DTP or an export took.
	Fetched []ID `json:"fetched,omitempty"`
	// StaysFetched keeps Fetched from becoming pending again, although the request is undone.
	StaysFetched bool `json:"stays_fetched,omitempty"`
	// Follows is the datasets whose every earlier request a derived DTP has taken in.
	Follows []model.Address `json:"follows,omitempty"`
	// Replaces is set if it took back what its DTP had posted, or the part that a snapshot covers.
	Replaces bool `json:"replaces,omitempty"`
	// Overlaps is the requests that lost rows to it in that way.
	Overlaps []ID `json:"overlaps,omitempty"`
	// Replayed is the requests whose stacked records a replay took.
	Replayed []ID `json:"replayed,omitempty"`
	// Holds is set if it changed which records its DTP's later requests hold.
	Holds bool `json:"holds,omitempty"`
	// Declaration identifies what its object, target and inputs meant when it ran.
	Declaration string `json:"declaration,omitempty"`
	// Saw identifies the data that a full load or an export read, so that the next can be skipped.
	Saw string `json:"saw,omitempty"`
	// Plan identifies the stored SQL that it ran.
	Plan string `json:"plan,omitempty"`
	// SealedBy is the compress, prune or apply that ended its undo.
	SealedBy ID `json:"sealed_by,omitempty"`
	// Retired is set once its object has been dropped. It then counts for no object of that address.
	Retired bool `json:"retired,omitempty"`

	Delivery *Delivery `json:"delivery,omitempty"` // of a Stage request
	// Outputs is the file that an export wrote and, once a delta is undone, the file that takes it back.
	Outputs []string `json:"outputs,omitempty"`
}

// Counts gives each record of a request one outcome: Read is the sum of the others.
type Counts struct {
	Read     int64 `json:"records_read"`
	Posted   int64 `json:"records_posted"`
	Filtered int64 `json:"records_filtered"`
	Outdated int64 `json:"records_outdated"`
	Stacked  int64 `json:"records_stacked"`
}

// Stands reports whether the request has taken effect, and has been neither undone nor retired.
func (r *Request) Stands() bool { return (r.Status == OK || r.Status == Replaced) && !r.Retired }

// Delivery is a file, the part added to a file, or one read of a database.
type Delivery struct {
	// File is the path as the model's pattern gives it, an s3:// URL, or a database's table.
	File string `json:"file"`
	// Hash and Size describe the whole file as it was then.
	Hash string `json:"hash,omitempty"`
	Size int64  `json:"size,omitempty"`

	// Place orders the PSA. It is the id of the request, or of the undone one that it loads again.
	Place ID `json:"place,omitempty"`
	// Before is the number of the file's records that earlier requests hold.
	Before int64 `json:"before,omitempty"`

	// Parquet is the name of the file in the PSA folder that holds the records. It is empty once pruned.
	Parquet string `json:"parquet,omitempty"`
	// Fields is the columns of that file, which also has _raw.
	Fields map[string]types.Type `json:"fields,omitempty"`

	Settled Settled `json:"settled,omitzero"`
	// Cursor is the greatest value of a database's cursor field so far.
	Cursor string `json:"cursor,omitempty"`
	// NullCursors is how many of its records have no value there.
	NullCursors int64 `json:"null_cursors,omitempty"`
}

// Settled is what the reader worked out about a file.
type Settled struct {
	Delimiter   string `json:"delimiter,omitempty"`
	DecimalMark string `json:"decimal_mark,omitempty"`
	DateOrder   string `json:"date_order,omitempty"`
}
