package console

import (
	"fmt"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"
)

const (
	// progressDelay keeps quick work from flickering.
	progressDelay    = 300 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

// progressLine is the last line of a terminal, which says what is going on and gives way to all other output.
type progressLine struct {
	doing string
	since time.Time
	timer *time.Timer
	drawn bool
}

// Progress says on a terminal what has been going on since some time. Elsewhere it does nothing.
func (c *Console) Progress(doing string, since time.Time) {
	if !c.Err.Terminal || dumbTerminal() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.progress.doing, c.progress.since = Escape(doing), since
	if c.progress.timer == nil {
		c.progress.timer = time.AfterFunc(progressDelay, c.drawProgress)
	}
}

// ClearProgress says that the work is over.
func (c *Console) ClearProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.eraseProgress()
	if c.progress.timer != nil {
		c.progress.timer.Stop()
		c.progress.timer = nil
	}
}

func (c *Console) drawProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := &c.progress
	if p.timer == nil {
		return
	}
	p.timer.Reset(progressInterval)
	if c.midLine {
		return
	}
	spinner, elapsed := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), max(0, time.Since(p.since))
	line := fmt.Sprintf("%c %s  %s", spinner[int(elapsed/progressInterval)%len(spinner)], elapsed.Truncate(time.Second), p.doing)
	if width := c.Err.Width(); width > 1 { // a line that wraps cannot be erased
		line = text.Snip(line, width-1, "…")
	}
	fmt.Fprint(c.Err.file, "\r", c.Err.paint(Faint, line), text.EraseLine.Sprint())
	p.drawn = true
}

func (c *Console) eraseProgress() {
	if c.progress.drawn {
		fmt.Fprint(c.Err.file, "\r", text.EraseLine.Sprint())
		c.progress.drawn = false
	}
}
