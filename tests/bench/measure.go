package main

import (
	"bytes"
	"cmp"
	"fmt"
	"log"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// sample is what one process took and printed.
type sample struct {
	time    time.Duration
	peakMiB int64
	output  string
}

func execute(dir, program string, args ...string) sample {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		log.Fatalf("%s %.200q in %s: %v\n%s%s", program, args, dir, err, &stdout, &stderr)
	}
	took := time.Since(start)
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	if runtime.GOOS == "darwin" { // which counts bytes, not KiB
		peak >>= 10
	}
	return sample{took, peak, stdout.String()}
}

func median(samples []sample) sample {
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.time, b.time) })
	m := samples[len(samples)/2]
	m.peakMiB = slices.MaxFunc(samples, func(a, b sample) int { return cmp.Compare(a.peakMiB, b.peakMiB) }).peakMiB
	return m
}

// repeat returns the median of several samples. A command that takes seconds varies little, and runs once.
func (b *bench) repeat(timed func() sample) sample {
	samples := []sample{timed()}
	for len(samples) < b.repeats && samples[0].time < 2*time.Second {
		samples = append(samples, timed())
	}
	return median(samples)
}

func printHeader() {
	fmt.Println("| Case | Seconds | Against | Ratio | Target | Peak MiB |")
	fmt.Println("|---|---|---|---|---|---|")
}

// faster reports how many times faster than the reference a case is.
func faster(name string, got, reference sample, target float64) {
	ratio := reference.time.Seconds() / got.time.Seconds()
	report(name, got, reference, fmt.Sprintf("%.2f faster", ratio), verdict("at least", target, ratio >= target))
}

// within reports how many times the reference's time a case takes. A target of 0 is none.
func within(name string, got, reference sample, target float64) {
	ratio := got.time.Seconds() / reference.time.Seconds()
	report(name, got, reference, fmt.Sprintf("%.2f", ratio), verdict("at most", target, ratio <= target))
}

func verdict(bound string, target float64, met bool) string {
	switch {
	case target == 0:
		return ""
	case met:
		return fmt.Sprintf("%s %.3g", bound, target)
	}
	return fmt.Sprintf("%s %.3g: **missed**", bound, target)
}

func report(name string, got, reference sample, ratio, target string) {
	memory := ""
	if got.peakMiB > 0 {
		memory = fmt.Sprintf("%d against %d", got.peakMiB, reference.peakMiB)
	}
	fmt.Printf("| %s | %.3f | %.3f | %s | %s | %s |\n", name, got.time.Seconds(), reference.time.Seconds(), ratio, target, memory)
}
