package hint_test

import (
	"testing"

	"bwc/compiler/hint"
)

func TestDidYouMean(t *testing.T) {
	candidates := []string{"quantity", "item", "order_no", "order_date", "b2", "b1", "day", "d"}
	for name, want := range map[string]string{
		"quantty":    ` Did you mean "quantity"?`,
		"itme":       ` Did you mean "item"?`,
		"ORDER_NO":   ` Did you mean "order_no"?`,
		"orderdatum": ` Did you mean "order_date"?`,
		"b3":         ` Did you mean "b1"?`,
		"dya":        ` Did you mean "day"?`,
		"dog":        "",
		"price":      "",
		"x":          "",
		"":           "",
	} {
		if got := hint.DidYouMean(name, candidates); got != want {
			t.Errorf("DidYouMean(%q) = %q, want %q", name, got, want)
		}
	}
}
