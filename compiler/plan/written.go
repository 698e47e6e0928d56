package plan

import "bwc/compiler/model"

// Written returns all of a DTP's calls of sql().
func Written(d *model.DTP) (calls []model.WrittenSQL) {
	for _, e := range allExprs(d) {
		calls = append(calls, e.Written...)
	}
	return calls
}
