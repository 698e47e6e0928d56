package expr

import (
	"math"
	"math/big"
	"slices"

	"bwc/compiler/types"
)

// span is the least and the greatest value that an exact number can have. It proves most
// operations safe, so that their SQL needs no check.
type span struct{ low, high *big.Rat }

func between(low, high int64) span { return span{big.NewRat(low, 1), big.NewRat(high, 1)} }

// within returns the span from -magnitude to magnitude.
func within(magnitude *big.Rat) span { return span{new(big.Rat).Neg(magnitude), magnitude} }

func spanOf(t types.Type) span {
	if t.Kind == types.IntegerKind {
		return between(math.MinInt64, math.MaxInt64)
	}
	return within(new(big.Rat).Sub(powerOfTen(t.WholeDigits()), powerOfTen(-t.Scale)))
}

func powerOfTen(exponent int) *big.Rat {
	if exponent < 0 {
		return new(big.Rat).Inv(powerOfTen(-exponent))
	}
	return new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(exponent)), nil))
}

func wholePart(n *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Quo(n.Num(), n.Denom())) }

func around(points ...*big.Rat) span {
	return span{slices.MinFunc(points, (*big.Rat).Cmp), slices.MaxFunc(points, (*big.Rat).Cmp)}
}

// combine returns the span of a sum, difference or product, whose extremes lie at the operands' ends.
func (s span) combine(op func(z, x, y *big.Rat) *big.Rat, t span) span {
	at := func(x, y *big.Rat) *big.Rat { return op(new(big.Rat), x, y) }
	return around(at(s.low, t.low), at(s.low, t.high), at(s.high, t.low), at(s.high, t.high))
}

func (s span) union(t span) span { return around(s.low, s.high, t.low, t.high) }

// cut returns the part of s that lies in t, or else the nearest end of t.
func (s span) cut(t span) span { return span{t.nearest(s.low), t.nearest(s.high)} }

func (s span) nearest(n *big.Rat) *big.Rat { return around(s.high, around(s.low, n).high).low }

// padded returns s with a margin at both ends.
func (s span) padded(margin *big.Rat) span { return s.combine((*big.Rat).Add, within(margin)) }

func (s span) holds(t span) bool { return s.low.Cmp(t.low) <= 0 && t.high.Cmp(s.high) <= 0 }

func (s span) has(n int64) bool { return s.holds(between(n, n)) }

func (s span) magnitude() *big.Rat { return around(new(big.Rat).Neg(s.low), s.high).high }

// wholeDigits returns how many digits a number may have before the point.
func (s span) wholeDigits() int {
	whole := wholePart(s.magnitude()).Num()
	if whole.Sign() == 0 {
		return 0
	}
	return len(whole.String())
}

func (s span) fitsDecimal(scale int) bool { return s.wholeDigits()+scale <= types.MaxPrecision }

// narrowest returns the simplest type for the span, or the widest if none holds it.
func (s span) narrowest(scale int) types.Type {
	if scale == 0 && spanOf(types.Integer).holds(s) {
		return types.Integer
	}
	return s.decimal(scale)
}

func (s span) decimal(scale int) types.Type {
	return types.Decimal(min(max(s.wholeDigits(), 1)+scale, types.MaxPrecision), scale)
}
