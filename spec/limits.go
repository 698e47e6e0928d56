package spec

import (
	"bytes"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// The limits of a model file. HCL's parser, and all that walks its trees, recurses without any.
const (
	MaxFileSize   = 8 << 20
	maxNesting    = 100  // blocks, brackets and quotes within each other
	MaxOperators  = 1000 // in one expression
	maxNameLength = 120

	maxNumberLength   = 100
	maxExponentLength = len("-308")
)

var closers = map[hclsyntax.TokenType]hclsyntax.TokenType{
	hclsyntax.TokenOBrace:          hclsyntax.TokenCBrace,
	hclsyntax.TokenOBrack:          hclsyntax.TokenCBrack,
	hclsyntax.TokenOParen:          hclsyntax.TokenCParen,
	hclsyntax.TokenOQuote:          hclsyntax.TokenCQuote,
	hclsyntax.TokenOHeredoc:        hclsyntax.TokenCHeredoc,
	hclsyntax.TokenTemplateInterp:  hclsyntax.TokenTemplateSeqEnd,
	hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
}

// checkLimits refuses text whose tree would be too deep.
func checkLimits(name string, text []byte, start hcl.Pos) hcl.Diagnostics {
	if farFromLimits(text) {
		return nil
	}
	// A token takes about 100 bytes, so a fault near the start is found before the rest is lexed.
	for size := 64 << 10; size < len(text); size *= 4 {
		if diags := checkTokens(name, beforeOpenComment(text[:size]), start); diags.HasErrors() {
			return diags
		}
	}
	return checkTokens(name, text, start)
}

// beforeOpenComment cuts off a comment that may lack its end, and would be lexed as code.
func beforeOpenComment(text []byte) []byte {
	for rest := text; ; {
		_, comment, opens := bytes.Cut(rest, []byte("/*"))
		if !opens {
			return text
		}
		var closes bool
		if _, rest, closes = bytes.Cut(comment, []byte("*/")); !closes {
			return text[:len(text)-len(comment)-len("/*")]
		}
	}
}

// checkTokens counts levels and operators in HCL's tokens, which takes no recursion.
func checkTokens(name string, text []byte, start hcl.Pos) hcl.Diagnostics {
	type level struct {
		closer           hclsyntax.TokenType
		outer, operators int // how many operators came before the level, and how many up to here
	}
	var d decoder
	tokens, _ := hclsyntax.LexConfig(text, name, start) // the parser reports the same errors
	levels := []level{{}}
	for _, token := range tokens {
		current := &levels[len(levels)-1]
		switch {
		case token.Type == current.closer:
			levels = levels[:len(levels)-1]
		case token.Type == hclsyntax.TokenComma || token.Type == hclsyntax.TokenEqual:
			current.operators = current.outer
		case isOperator(token.Type):
			current.operators++
		}
		if closer, opens := closers[token.Type]; opens {
			levels = append(levels, level{closer, current.operators, current.operators})
		}

		switch {
		case len(levels)-1 > maxNesting:
			d.errorf(token.Range, "Nested too deeply", "Blocks, brackets and quotes may be nested %d deep.", maxNesting)
		case current.operators > MaxOperators:
			d.errorf(token.Range, "Expression too long", "An expression may have %d operators. A constant map or a lookup replaces a long chain of conditions.", MaxOperators)
		case token.Type == hclsyntax.TokenNumberLit && isHuge(token.Bytes):
			d.errorf(token.Range, "Number too long", "No type holds this number. If it is a code, put it in quotes.")
		default:
			continue
		}
		break
	}
	return d.diags
}

// farFromLimits spares most blocks a second lexing: they are too short for so many operators, and
// have too few characters that could open a level or make up a number.
func farFromLimits(text []byte) bool {
	if len(text) > MaxOperators {
		return false
	}
	var openers, number, exponent int
	for _, b := range text {
		switch {
		case b == '{' || b == '[' || b == '(' || b == '"' || b == '<':
			openers++
			fallthrough
		case strings.IndexByte("0123456789.eE+-", b) < 0:
			number, exponent = 0, 0
		case exponent > 0 || number > 0 && (b == 'e' || b == 'E'):
			number, exponent = number+1, exponent+1
		case number > 0 || '0' <= b && b <= '9':
			number++
		}
		if openers > maxNesting || number > maxNumberLength || exponent > maxExponentLength {
			return false
		}
	}
	return true
}

// isOperator reports whether a token can make its expression's tree one level deeper.
func isOperator(t hclsyntax.TokenType) bool {
	switch t {
	case hclsyntax.TokenPlus, hclsyntax.TokenMinus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
		hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
		hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq, hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenBang,
		hclsyntax.TokenQuestion, hclsyntax.TokenOBrack, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
		return true
	}
	return false
}

// isHuge reports whether a number, such as 1e999999999, would take long to write out.
func isHuge(number []byte) bool {
	_, exponent, _ := bytes.Cut(bytes.ToLower(number), []byte("e"))
	return len(number) > maxNumberLength || len(exponent) > maxExponentLength
}

// ParseValue parses an expression that comes from outside the files, such as the value of --var.
func ParseValue(name, text string) (hcl.Expression, hcl.Diagnostics) {
	if diags := checkLimits(name, []byte(text), hcl.InitialPos); diags.HasErrors() {
		return nil, diags
	}
	return hclsyntax.ParseExpression([]byte(text), name, hcl.InitialPos)
}
