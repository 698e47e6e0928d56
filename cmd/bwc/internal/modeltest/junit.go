package modeltest

import (
	"encoding/xml"
	"fmt"
	"strings"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns a project's results in the XML that CI servers read.
func JUnit(project string, results []Result) ([]byte, error) {
	suite := junitSuite{Name: project, Tests: len(results)}
	for _, r := range results {
		c := junitCase{Name: r.Case, Class: project, Seconds: fmt.Sprintf("%.3f", r.Seconds)}
		if !r.Passed {
			message, _, _ := strings.Cut(r.Error, "\n")
			if len(r.Mismatches) > 0 {
				message = "the rows differ from " + r.Mismatches[0].File
			}
			c.Failure = &junitFailure{message, r.Explanation()}
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, c)
	}
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, document), err
}
