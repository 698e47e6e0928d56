package model

import (
	"fmt"
	"strings"
)

// Kind is the kind of block that declares an object.
type Kind string

// The kinds of object.
const (
	DataSourceKind Kind = "datasource"
	MasterDataKind Kind = "master_data"
	DSOKind        Kind = "dso"
	CubeKind       Kind = "cube"
	ViewKind       Kind = "view"
	DTPKind        Kind = "dtp"
	ExportKind     Kind = "export"
	ChainKind      Kind = "chain"
)

// Address names an object, such as dso.orders, in HCL, on the command line and in SQL.
type Address string

// NewAddress returns the address of an object.
func NewAddress(kind Kind, name string) Address { return Address(string(kind) + "." + name) }

// Kind returns the part before the dot.
func (a Address) Kind() Kind {
	kind, _, _ := strings.Cut(string(a), ".")
	return Kind(kind)
}

// Name returns the part after the dot.
func (a Address) Name() string {
	_, name, _ := strings.Cut(string(a), ".")
	return name
}

// Keyed reports whether the address is that of a DSO or a master data object, which hold one row for each key.
func (a Address) Keyed() bool { return a.Kind() == DSOKind || a.Kind() == MasterDataKind }

// Place is a line of a model file, whose name is relative to the project.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Place) String() string { return fmt.Sprintf("%s line %d", p.File, p.Line) }
