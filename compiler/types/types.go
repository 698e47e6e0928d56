// Package types defines the value types that models, plans and warehouses share.
package types

import (
	"fmt"
	"strings"
)

// Kind is a type without its size.
type Kind string

// The kinds, spelled as in a model.
const (
	StringKind    Kind = "string"
	IntegerKind   Kind = "integer"
	DecimalKind   Kind = "decimal"
	FloatKind     Kind = "float"
	BooleanKind   Kind = "boolean"
	DateKind      Kind = "date"
	TimestampKind Kind = "timestamp"
)

const (
	// MaxPrecision is the most digits that a decimal holds.
	MaxPrecision = 38
	// IntegerDigits is the most digits that a 64-bit integer has.
	IntegerDigits = 19
)

// Type is the type of a field or an expression. The zero Type is that of a bare null.
type Type struct {
	Kind      Kind
	Length    int // of a string; 0 is unlimited
	Precision int
	Scale     int
}

// The types that have no size.
var (
	String    = Type{Kind: StringKind}
	Integer   = Type{Kind: IntegerKind}
	Float     = Type{Kind: FloatKind}
	Boolean   = Type{Kind: BooleanKind}
	Date      = Type{Kind: DateKind}
	Timestamp = Type{Kind: TimestampKind}
)

// Decimal returns decimal(precision, scale).
func Decimal(precision, scale int) Type {
	return Type{Kind: DecimalKind, Precision: precision, Scale: scale}
}

// Exact reports whether t is a number that never rounds.
func (t Type) Exact() bool { return t.Kind == IntegerKind || t.Kind == DecimalKind }

// Numeric reports whether t is a number.
func (t Type) Numeric() bool { return t.Exact() || t.Kind == FloatKind }

// WholeDigits returns how many digits an exact number may have before the point.
func (t Type) WholeDigits() int {
	if t.Kind == IntegerKind {
		return IntegerDigits
	}
	return t.Precision - t.Scale
}

// Total returns the type that holds any sum of values of the exact type t.
func (t Type) Total() Type { return Decimal(MaxPrecision, t.Scale) }

// Holds reports whether every value of other is also a value of t.
func (t Type) Holds(other Type) bool {
	switch {
	case t.Kind == StringKind && other.Kind == StringKind:
		return t.Length == 0 || other.Length != 0 && other.Length <= t.Length
	case t.Kind == IntegerKind && other.Kind == DecimalKind:
		return other.Scale == 0 && other.Precision < IntegerDigits
	case t.Kind == DecimalKind && other.Exact():
		return t.Scale >= other.Scale && t.WholeDigits() >= other.WholeDigits()
	}
	return t == other
}

// String spells the type as a model does.
func (t Type) String() string {
	switch {
	case t.Kind == DecimalKind:
		return fmt.Sprintf("decimal(%d, %d)", t.Precision, t.Scale)
	case t.Length > 0:
		return fmt.Sprintf("string(%d)", t.Length)
	case t.Kind == "":
		return "null"
	}
	return string(t.Kind)
}

// MarshalText stores the type as a model spells it.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (t *Type) UnmarshalText(text []byte) (err error) {
	kind, size, sized := strings.Cut(string(text), "(")
	*t = Type{Kind: Kind(kind)}
	switch {
	case t.Kind == DecimalKind:
		_, err = fmt.Sscanf(size, "%d, %d)", &t.Precision, &t.Scale)
	case sized:
		_, err = fmt.Sscanf(size, "%d)", &t.Length)
	}
	return err
}
