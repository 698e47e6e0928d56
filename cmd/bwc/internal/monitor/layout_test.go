package monitor

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"bwc/compiler/model"
)

// randomFlow returns a model in which each object needs up to three of the dozen before it.
func randomFlow(random *rand.Rand, size int) *model.Model {
	m := &model.Model{Needs: map[model.Address][]model.Address{}}
	for i := range size {
		a := model.NewAddress(model.ViewKind, fmt.Sprint("v", i))
		for range random.IntN(min(i, 3) + 1) {
			if need := m.Order[i-1-random.IntN(min(i, 12))]; !slices.Contains(m.Needs[a], need) {
				m.Needs[a] = append(m.Needs[a], need)
			}
		}
		m.Order = append(m.Order, a)
	}
	return m
}

func TestLayoutKeepsObjectsApartAndInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, size := range append(random.Perm(60), 200) {
		l := layOut(randomFlow(random, size))
		if len(l.places) != size {
			t.Fatalf("%d of %d objects are placed", len(l.places), size)
		}
		for a, at := range l.places {
			if min(at.X, at.Y) < 0 {
				t.Fatalf("of %d objects, %s is outside, at %v", size, a, at)
			}
			for b, other := range l.places {
				if a != b && max(at.X-other.X, other.X-at.X) < l.NodeWidth && max(at.Y-other.Y, other.Y-at.Y) < nodeHeight {
					t.Fatalf("of %d objects, %s covers %s", size, a, b)
				}
			}
		}
		for _, e := range l.Edges {
			if l.places[e.From].X >= l.places[e.To].X {
				t.Fatalf("of %d objects, %s is not left of %s", size, e.From, e.To)
			}
		}
	}
}
