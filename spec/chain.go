package spec

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"bwc/compiler/hint"
)

// Chain is a chain block.
type Chain struct {
	Header
	Steps []*Step
}

// Step is an address, or an action on one.
type Step struct {
	Action string // replay, compress or prune; empty for a bare address
	Object *Reference
	Age    Setting // of prune
}

func decodeChain(b *body) *Chain {
	chain := &Chain{}
	for _, item := range b.list(b.required("steps", "[datasource.orders, dtp.orders]"), "[datasource.orders, dtp.orders]") {
		if step := b.step(item); step.Object != nil {
			chain.Steps = append(chain.Steps, &step)
		}
	}
	return chain
}

func (d *decoder) step(e hcl.Expression) Step {
	const forms = `A step is an address, replay(dtp.x), compress(cube.x) or prune(ADDRESS, "30d").`
	call, ok := e.(*hclsyntax.FunctionCallExpr)
	switch {
	case !ok:
		return Step{Object: d.objectReference(e)}
	case (call.Name == "replay" || call.Name == "compress") && len(call.Args) == 1:
		return Step{Action: call.Name, Object: d.objectReference(call.Args[0])}
	case call.Name == "prune" && len(call.Args) == 2:
		age := &hcl.Attribute{Name: "The age to prune at", Expr: call.Args[1]}
		return Step{Action: call.Name, Object: d.objectReference(call.Args[0]), Age: age}
	}
	d.errorf(e.Range(), "Invalid step", "%s%s", forms, hint.DidYouMean(call.Name, []string{"replay", "compress", "prune"}))
	return Step{}
}
