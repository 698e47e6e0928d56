package spec

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// DTP is a dtp block.
type DTP struct {
	Header
	From, To *Reference
	Mode     Setting
	Filter   Setting
	Lookups  []*Lookup
	Rules    []*hcl.Attribute
	Checks   []*Check

	MaxErrors     Setting
	SemanticGroup []Name

	RecordMode, OnlyOnce, RequestByRequest, DeleteOverlapping Setting
}

// Lookup is a lookup block in a DTP.
type Lookup struct {
	Header
	From    *Reference
	On      []*hcl.Attribute
	OnRange hcl.Range
	AsOf    Setting
	Missing Setting
}

// Check is a check block in a DTP.
type Check struct {
	Header
	Condition, Message Setting
}

func decodeDTP(b *body) *DTP {
	dtp := &DTP{
		From:              b.address(b.required("from", "datasource.orders")),
		To:                b.address(b.required("to", "dso.orders")),
		Mode:              b.optional("mode"),
		Filter:            b.optional("filter"),
		RecordMode:        b.optional("record_mode"),
		OnlyOnce:          b.optional("only_once"),
		RequestByRequest:  b.optional("request_by_request"),
		DeleteOverlapping: b.optional("delete_overlapping"),
	}
	decodeAll(b, "lookup", &dtp.Lookups, decodeLookup)
	decodeAll(b, "check", &dtp.Checks, decodeCheck)
	if rules := b.block("rules"); rules != nil {
		dtp.Rules = rules.entries()
	}
	if errors := b.block("errors"); errors != nil {
		dtp.MaxErrors, dtp.SemanticGroup = errors.optional("max"), b.fieldNames(errors.optional("semantic_group"))
		errors.close()
	}
	return dtp
}

func decodeLookup(b *body) *Lookup {
	const example = "{ material = src.material }"
	lookup := &Lookup{
		From:    b.address(b.required("from", "master_data.material")),
		AsOf:    b.optional("as_of"),
		Missing: b.optional("missing"),
	}
	if on := b.required("on", example); on != nil {
		lookup.OnRange = on.Range
		if object, ok := on.Expr.(*hclsyntax.ObjectConsExpr); ok {
			lookup.On = b.openObject("on", object).entries()
		} else {
			b.errorf(on.Expr.Range(), "Invalid lookup key", "on gives each field of the key a value, as in on = %s.", example)
		}
	}
	return lookup
}

func decodeCheck(b *body) *Check {
	return &Check{Condition: b.required("condition", "src.quantity > 0"), Message: b.optional("message")}
}
