package monitor

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/nulab/autog"
	"github.com/nulab/autog/graph"

	"bwc/compiler/model"
)

// The measures of the graph, in pixels.
const (
	nodeHeight                 = 64
	minNodeWidth, maxNodeWidth = 136, 232
	nodePadding, letterWidth   = 12, 8
	columnGap, rowGap          = 44, 18
	graphMargin                = 20
)

// crowded is the number of objects beyond which lookups would make a tangle. They then have no say
// in the layout, and show only for the object that is pointed at.
const crowded = 40

// layout places a dataflow from left to right.
type layout struct {
	Width, Height, NodeWidth int
	Crowded                  bool
	Edges                    []edge
	places                   map[model.Address]point
}

type point struct{ X, Y int }

type edge struct {
	From, To model.Address
	// Lookup is set where a DTP only looks up, or checks against, its input.
	Lookup bool
	Path   string
}

// layOut places the objects in a model's Order.
func layOut(m *model.Model) *layout {
	objects := m.Order
	l := &layout{NodeWidth: minNodeWidth, Crowded: len(objects) > crowded, Edges: edgesAmong(m, objects), places: map[model.Address]point{}}
	for _, a := range objects {
		l.NodeWidth = min(max(l.NodeWidth, letterWidth*len(a.Name())+2*nodePadding), maxNodeWidth)
	}
	var pairs graph.EdgeSlice
	for _, e := range l.Edges {
		if !l.Crowded || !e.Lookup {
			pairs = append(pairs, []string{string(e.From), string(e.To)})
		}
	}
	placed := layer(pairs, l.NodeWidth)
	slices.SortStableFunc(placed.Nodes, func(a, b graph.Node) int { return cmp.Compare(a.X, b.X) })
	free := map[int]int{} // in a dense graph autog lets nodes overlap, so each goes below the last in its column
	for _, n := range placed.Nodes {
		at := turned(n.X, n.Y)
		at.Y = max(at.Y, free[at.X])
		free[at.X] = at.Y + nodeHeight + rowGap
		l.place(model.Address(n.ID), at)
	}
	for _, a := range objects {
		if _, linked := l.places[a]; !linked {
			l.place(a, point{graphMargin, max(l.Height, graphMargin)})
		}
	}

	bends := map[[2]model.Address][]point{}
	for _, e := range placed.Edges {
		for _, p := range e.Points[1 : len(e.Points)-1] {
			ends := [2]model.Address{model.Address(e.FromID), model.Address(e.ToID)}
			bends[ends] = append(bends[ends], turned(p[0], p[1]))
		}
	}
	for i, e := range l.Edges {
		l.Edges[i].Path = l.route(e, bends[[2]model.Address{e.From, e.To}])
	}
	return l
}

func edgesAmong(m *model.Model, objects []model.Address) (edges []edge) {
	for _, to := range objects {
		for _, from := range m.Needs[to] {
			if d := m.DTPs[to]; slices.Contains(objects, from) {
				edges = append(edges, edge{From: from, To: to, Lookup: d != nil && d.From.Address != from})
			}
		}
	}
	return edges
}

// layering guards autog, which keeps some state in globals.
var layering sync.Mutex

// layer lays out a graph from top to bottom, with its nodes on their side.
func layer(edges graph.EdgeSlice, nodeWidth int) graph.Layout {
	layering.Lock()
	defer layering.Unlock()
	return autog.Layout(edges,
		autog.WithCycleBreaking(autog.CycleBreakingDepthFirst),
		// The first layering will do. In a dense graph, autog's search for a better one is slow and turns edges back.
		autog.WithNetworkSimplexThoroughness(0),
		autog.WithNodeFixedSize(nodeHeight, float64(nodeWidth)), autog.WithLayerSpacing(columnGap), autog.WithNodeSpacing(rowGap),
		autog.WithPositioning(autog.PositioningBrandesKoepf), autog.WithEdgeRouting(autog.EdgeRoutingPolyline))
}

func turned(x, y float64) point {
	return point{int(math.Round(y)) + graphMargin, int(math.Round(x)) + graphMargin}
}

func (l *layout) place(a model.Address, at point) {
	l.places[a] = at
	l.Width, l.Height = max(l.Width, at.X+l.NodeWidth+graphMargin), max(l.Height, at.Y+nodeHeight+graphMargin)
}

// route runs straight through each column that an edge crosses, and curves in the gaps.
func (l *layout) route(e edge, bends []point) string {
	from, to := l.places[e.From], l.places[e.To]
	at := point{from.X + l.NodeWidth, from.Y + nodeHeight/2}
	var path strings.Builder
	fmt.Fprintf(&path, "M%d %d", at.X, at.Y)
	curve := func(next point) {
		pull := max(next.X-at.X, columnGap) / 2
		fmt.Fprintf(&path, "C%d %d %d %d %d %d", at.X+pull, at.Y, next.X-pull, next.Y, next.X, next.Y)
	}
	for _, bend := range bends {
		curve(point{bend.X - l.NodeWidth/2, bend.Y})
		at = point{bend.X + l.NodeWidth/2, bend.Y}
		fmt.Fprintf(&path, "H%d", at.X)
		l.Height = max(l.Height, at.Y+graphMargin)
	}
	const arrow = 6
	curve(point{to.X - arrow, to.Y + nodeHeight/2})
	return path.String()
}
