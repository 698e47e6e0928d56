package types_test

import (
	"testing"

	"bwc/compiler/types"
)

func TestTextRoundTrip(t *testing.T) {
	for _, want := range []types.Type{types.String, {Kind: types.StringKind, Length: 12}, types.Decimal(15, 2), types.Timestamp} {
		var got types.Type
		if err := got.UnmarshalText([]byte(want.String())); err != nil || got != want {
			t.Errorf("%s came back as %s, %v", want, got, err)
		}
	}
}

func TestHolds(t *testing.T) {
	short := types.Type{Kind: types.StringKind, Length: 3}
	for _, c := range []struct {
		wide, narrow types.Type
		want         bool
	}{
		{types.String, short, true},
		{short, types.String, false},
		{types.Decimal(12, 3), types.Decimal(11, 2), true},
		{types.Decimal(11, 3), types.Decimal(11, 2), false},
		{types.Decimal(21, 2), types.Integer, true},
		{types.Decimal(20, 2), types.Integer, false},
		{types.Integer, types.Decimal(18, 0), true},
		{types.Integer, types.Decimal(19, 0), false},
		{types.Float, types.Integer, false},
	} {
		if got := c.wide.Holds(c.narrow); got != c.want {
			t.Errorf("%s holds %s: got %t", c.wide, c.narrow, got)
		}
	}
}
