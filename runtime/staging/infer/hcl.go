package infer

import (
	"fmt"
	"regexp"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"bwc/compiler/model"
)

// names hands out names that a model allows, each once.
type names map[string]bool

func (taken names) from(text, fallback string) string {
	text = regexp.MustCompile(`(\p{Ll})(\p{Lu})`).ReplaceAllString(text, "${1}_$2")
	text = regexp.MustCompile(`\p{Mn}`).ReplaceAllString(norm.NFD.String(strings.ToLower(text)), "")
	base := strings.Join(regexp.MustCompile(`[a-z0-9]+`).FindAllString(strings.ReplaceAll(text, "ß", "ss"), -1), "_")
	if base == "" || base[0] <= '9' {
		base = strings.TrimSuffix(fallback+"_"+base, "_")
	}
	name := base
	for n := 2; taken[name]; n++ {
		name = fmt.Sprint(base, "_", n)
	}
	taken[name] = true
	return name
}

// quoted returns an HCL string in which nothing is a template.
func quoted(text string) string {
	var b strings.Builder
	for _, r := range strings.NewReplacer(`\`, `\\`, `"`, `\"`, "${", "$${", "%{", "%%{").Replace(text) {
		if unicode.IsControl(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

type attribute struct{ name, value, guess string }

// block lays out attributes as bwc fmt does: a comment begins a new run of aligned = signs.
func block(name string, attributes ...attribute) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 1, ' ', 0)
	for _, a := range attributes {
		if a.guess != "" {
			fmt.Fprintf(w, "    # A guess: %s.\n", a.guess)
		}
		fmt.Fprintf(w, "    %s\t= %s\n", a.name, a.value)
	}
	w.Flush()
	return "  " + name + " {\n" + b.String() + "  }\n"
}

func (f *file) hcl() string {
	reader := f.job.Reader
	settings := []attribute{{name: "path", value: quoted(reader.Path)}}
	if reader.NoHeader {
		settings = append(settings, attribute{"header", "false", "the first line is a record, since it begins with a number or a date"})
	}
	for _, a := range []attribute{
		{"records", reader.Records, "the file is one object, and this is its first array of objects"},
		{"encoding", reader.Encoding, "the file is not UTF-8"},
		{"decimal_mark", reader.DecimalMark, "no value settles it"},
		{"date_format", reader.DateFormat, "no value tells whether the day or the month comes first"},
	} {
		if a.value != "" {
			settings = append(settings, attribute{a.name, quoted(a.value), a.guess})
		}
	}
	var fields []attribute
	for _, field := range f.job.Fields {
		value := field.Type.String()
		if plain := strings.NewReplacer("_", "", " ", "", "-", ""); !strings.EqualFold(plain.Replace(field.Name), plain.Replace(field.Column)) {
			value = fmt.Sprintf("{ type = %s, column = %s }", value, quoted(field.Column))
		}
		fields = append(fields, attribute{field.Name, value, f.guesses[field.Name]})
	}
	return fmt.Sprintf("datasource %q {\n", f.name) +
		"  # A guess: each file is complete. If files bring only new and changed records, write \"delta\".\n" +
		"  delivery = \"snapshot\"\n" +
		block(string(reader.Format), settings...) + block("fields", fields...) + "}\n\n" + f.target()
}

func (f *file) target() string {
	const dtp = "dtp %[1]q {\n  from = datasource.%[1]s\n  to   = %[2]s.%[1]s\n%[3]s}\n"
	if f.key != nil {
		return fmt.Sprintf("dso %[1]q {\n  # A guess: no two of the %[2]d records share this key.\n  semantic_key = [%[3]s]\n  fields_from  = datasource.%[1]s\n}\n\n",
			f.name, f.records, strings.Join(f.key, ", ")) + fmt.Sprintf(dtp, f.name, model.DSOKind, "")
	}
	taken := names{}
	var characteristics, figures []attribute
	for i, field := range f.job.Fields {
		taken[field.Name] = true
		if a := (attribute{name: field.Name, value: field.Type.String()}); field.Type.Scale > 0 && i > 0 {
			figures = append(figures, a)
		} else {
			characteristics = append(characteristics, a)
		}
	}
	count := taken.from("records", "")
	return fmt.Sprintf("# A guess: no key is evident, so the decimals are added up.\ncube %q {\n", f.name) +
		block("characteristics", characteristics...) + block("key_figures", append(figures, attribute{name: count, value: "integer"})...) + "}\n\n" +
		fmt.Sprintf(dtp, f.name, model.CubeKind, block("rules", attribute{name: count, value: "1"}))
}
