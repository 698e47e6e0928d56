package spec

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"bwc/compiler/types"
)

// Variable is a variable block.
type Variable struct {
	Header
	Type    types.Type // the zero Type if the block gives none
	List    bool       // it is declared as list(Type)
	Default Setting
}

func decodeVariable(b *body) *Variable {
	typ := b.optional("type")
	variable := &Variable{Default: b.optional("default")}
	if typ == nil {
		return variable
	}
	e := typ.Expr
	if call, ok := e.(*hclsyntax.FunctionCallExpr); ok && call.Name == "list" && len(call.Args) == 1 {
		variable.List, e = true, call.Args[0]
	}
	variable.Type = b.valueType(e)
	return variable
}
