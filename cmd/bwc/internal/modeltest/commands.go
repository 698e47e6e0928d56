package modeltest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/kballard/go-shellquote"

	"bwc/compiler/model"
	"bwc/runtime"
)

// Command is a line of commands.txt: a run of Steps, or else some other Change to the warehouse.
type Command struct {
	Steps   []model.Step
	Options runtime.RunOptions
	Change  func(context.Context, *runtime.Warehouse) error

	text, place string
}

// readCommands returns the commands in a file, if there is one.
func (s *Suite) readCommands(c *testCase, name string) ([]Command, error) {
	content, err := c.readFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var commands []Command
	for i, line := range strings.Split(strings.TrimPrefix(string(content), "\uFEFF"), "\n") {
		if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		place := fmt.Sprintf("%s line %d", name, i+1)
		command, err := s.parse(line)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
		command.text, command.place = line, place
		commands = append(commands, command)
	}
	return commands, nil
}

func (s *Suite) parse(line string) (Command, error) {
	words, err := shellquote.Split(line)
	if err != nil {
		return Command{}, err
	}
	if len(words) > 0 && words[0] == "bwc" {
		words = words[1:]
	}
	return s.ParseCommand(words)
}
