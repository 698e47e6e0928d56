package sql

import (
	"regexp"
	"strconv"
	"strings"
)

// trinoStrptime rearranges text into a timestamp's usual form. Trino's own parsers stop at milliseconds.
func trinoStrptime(text Expr, format string) Expr {
	const months = "'January', 'February', 'March', 'April', 'May', 'June', 'July', 'August', 'September', 'October', 'November', 'December'"
	patterns := map[byte]string{'Y': `[0-9]{4}`, 'j': `[0-9]{1,3}`, 'f': `[0-9]{1,6}`, 'z': `Z|[-+][0-9:]+`, 'p': `[AaPp][Mm]`, '%': `%`,
		'b': `[A-Za-z]{3}`, 'B': `[A-Za-z]+`, 'a': `(?i:mon|tue|wed|thu|fri|sat|sun)`, 'A': `(?i:(?:mon|tues|wednes|thurs|fri|satur|sun)day)`}
	parts := map[byte]string{'m': "'1'", 'd': "'1'", 'H': "'0'", 'M': "'0'", 'S': "'0'", 'f': "'0'", 'z': "''", 'p': "'am'"}
	pieces := strings.Split(strings.ReplaceAll(format, "%%", "%\x00"), "%")
	pattern, zone := regexp.QuoteMeta(pieces[0]), ""
	for i, piece := range pieces[1:] {
		directive, group := piece[0], "_g["+strconv.Itoa(i+1)+"]"
		if directive == 0 {
			directive = '%'
		}
		matches, special := patterns[directive]
		if !special {
			matches = `[0-9]{1,2}`
		}
		pattern += "(" + matches + ")" + regexp.QuoteMeta(piece[1:])
		parts[directive] = group
		switch directive {
		case 'y':
			parts['Y'] = "IF(" + group + " < '69', '20', '19') || " + group
		case 'b':
			parts['m'] = "CAST(array_position(transform(ARRAY[" + months + "], _m -> lower(substr(_m, 1, 3))), lower(" + group + ")) AS VARCHAR)"
		case 'B':
			parts['m'] = "CAST(array_position(transform(ARRAY[" + months + "], _m -> lower(_m)), lower(" + group + ")) AS VARCHAR)"
		case 'z':
			parts['z'], zone = "' ' || "+group, " WITH TIME ZONE"
		}
	}
	day := parts['Y'] + " || '-' || " + parts['m'] + " || '-' || " + parts['d']
	if ordinal := parts['j']; ordinal != "" {
		shifted := "CAST(date_add('day', CAST(" + ordinal + " AS BIGINT) - 1, TRY_CAST(" + parts['Y'] + " || '-01-01' AS DATE)) AS VARCHAR)"
		day = "IF(starts_with(" + shifted + ", " + parts['Y'] + "), " + shifted + ")"
	}
	if hour := parts['I']; hour != "" {
		hour = "CAST(" + hour + " AS BIGINT)"
		parts['H'] = "CAST(IF(" + hour + " BETWEEN 1 AND 12, " + hour + " % 12 + IF(lower(" + parts['p'] + ") = 'pm', 12, 0)) AS VARCHAR)"
	}
	usual := day + " || ' ' || " + parts['H'] + " || ':' || " + parts['M'] + " || ':' || " + parts['S'] + " || '.' || " + parts['f'] + " || " + parts['z']
	// In a text that does not match, the groups are null, and so is the result.
	return Raw{
		Parts: []string{"TRY_CAST(regexp_replace(", ", ", ", _g -> " + usual + ") AS TIMESTAMP(6)" + zone + ")"},
		Args:  []Expr{text, javaPattern(`^(?:` + pattern + `$|(?s:.*))`)},
	}
}
