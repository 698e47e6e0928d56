// Package modeltest runs the tests that users write for their models: folders with the files that
// arrive, the commands that follow, and the rows that must come of them.
package modeltest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"bwc/compiler/hint"
)

// The names in a project's tests.
const (
	testsFolder  = "tests"
	givenFolder  = "given"
	expectFolder = "expect"
	commandsFile = "commands.txt"
	failuresFile = "failures.csv"
)

var stepParts = []string{givenFolder, expectFolder, commandsFile}

// testCase is a folder under tests.
type testCase struct {
	folder string
	steps  []*step
}

// step is deliveries, the commands that follow them, and what must hold afterwards.
type step struct {
	deliveries   []delivery
	commands     []Command
	expectations []*expectation
}

func (s *step) expectsFailures() bool {
	return slices.ContainsFunc(s.expectations, func(e *expectation) bool { return e.ofFailures() })
}

// list returns the names in a folder, but for hidden files, lock files and notes.
func list(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".") && !strings.HasPrefix(name, "~$") && path.Ext(name) != ".md" {
			names = append(names, name)
		}
	}
	return names, err
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// readFile refuses a named pipe, on which it would wait for ever.
func (c *testCase) readFile(name string) ([]byte, error) {
	file := filepath.Join(c.folder, name)
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path.Base(name))
	}
	return os.ReadFile(file)
}

// Cases returns the names of a project's cases.
func Cases(project string) ([]string, error) {
	root := filepath.Join(project, testsFolder)
	names, err := list(root)
	return slices.DeleteFunc(names, func(name string) bool { return name == givenFolder || !isFolder(filepath.Join(root, name)) }), err
}

// Select returns the cases that match any of the patterns or, without one, all of them.
// A pattern may be a case's folder, as a shell completes it.
func Select(cases, patterns []string) ([]string, error) {
	if len(patterns) == 0 {
		return cases, nil
	}
	var selected []string
	for _, pattern := range patterns {
		pattern, before := filepath.Base(pattern), len(selected)
		for _, name := range cases {
			if matches, _ := path.Match(pattern, name); matches || name == pattern { // a malformed pattern matches nothing
				selected = append(selected, name)
			}
		}
		if len(selected) == before {
			return nil, fmt.Errorf("there is no case %q in %s/.%s", pattern, testsFolder, hint.DidYouMean(pattern, cases))
		}
	}
	slices.Sort(selected)
	return slices.Compact(selected), nil
}

// readCase reads a case, whose first step is the deliveries that all cases share.
func (s *Suite) readCase(name string) (*testCase, error) {
	c := &testCase{folder: filepath.Join(s.Config.Project, testsFolder, name)}
	shared, err := s.readDeliveries(c, path.Join("..", givenFolder))
	if err != nil {
		return nil, err
	}
	if len(shared) > 0 {
		c.steps = append(c.steps, &step{deliveries: shared})
	}
	folders, err := stepFolders(c.folder)
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		next, err := s.readStep(c, folder)
		if err != nil {
			return nil, err
		}
		c.steps = append(c.steps, next)
	}
	if len(c.steps[len(c.steps)-1].expectations) == 0 {
		return nil, fmt.Errorf("it expects nothing in the end: create an empty file such as %s, and fill it with bwc test --update",
			path.Join(folders[len(folders)-1], expectFolder, s.exampleTable()+".csv"))
	}
	return c, nil
}

// stepFolders returns a case's steps in the order of their numbers, or "." if it is one step itself.
func stepFolders(folder string) ([]string, error) {
	names, err := list(folder)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(names, func(name string) bool { return stepNumber(name) < 0 }) || len(names) == 0 {
		return []string{"."}, nil
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(stepNumber(a), stepNumber(b)) })
	return names, nil
}

// stepNumber returns the number with which a name begins, or -1.
func stepNumber(name string) int {
	number, err := strconv.Atoi(strings.TrimSuffix(name, strings.TrimLeft(name, "0123456789")))
	if err != nil {
		return -1
	}
	return number
}

func (s *Suite) readStep(c *testCase, folder string) (*step, error) {
	names, err := list(filepath.Join(c.folder, folder))
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !slices.Contains(stepParts, name) {
			return nil, fmt.Errorf("%s does not belong there: a step holds %s/, %s and %s/, and a case is one step, "+
				"or numbered folders with one each, such as 1_monday.%s",
				path.Join(folder, name), givenFolder, commandsFile, expectFolder, hint.DidYouMean(name, stepParts))
		}
	}
	next := &step{}
	if next.deliveries, err = s.readDeliveries(c, path.Join(folder, givenFolder)); err != nil {
		return nil, err
	}
	if next.commands, err = s.readCommands(c, path.Join(folder, commandsFile)); err != nil {
		return nil, err
	}
	next.expectations, err = s.readExpectations(c, path.Join(folder, expectFolder))
	return next, err
}
