// Package spec reads a project's HCL files into declarations.
package spec

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
)

type decoder struct{ diags hcl.Diagnostics }

func (d *decoder) errorf(at hcl.Range, summary, detail string, args ...any) {
	d.diags = append(d.diags, &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(detail, args...), Subject: &at})
}
