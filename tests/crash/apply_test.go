package crash

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"bwc/compiler/change"
	"bwc/runtime"
	"bwc/tests/internal/bed"
)

// changedModel has new PSA files written, tables reshaped, a DTP moved, one dropped, and a DSO rebuilt.
func changedModel() string {
	return strings.NewReplacer(
		"qty  = integer", "qty  = decimal(19, 0)", "qty   = integer", "qty   = decimal(19, 0)",
		`src.qty == 0 ? "D"`, `src.qty <= 1 ? "D"`,
		`dtp "stock"`, `dtp "levels"`, "dtp.stock", "dtp.levels",
		`dtp "peaks"`, `dtp "highs"`, "dtp.peaks", "dtp.highs",
	).Replace(modelText) + "moved {\n  from = dtp.stock\n  to = dtp.levels\n}\n"
}

// beforeChange returns a closed warehouse with two days of data, whose model has just been changed.
func beforeChange(t *testing.T, items int) *bed.Bed {
	b := newProject(t)
	b.Open()
	for day := 1; day <= 2; day++ {
		deliver(b, day, items)
		run(t, b, "chain.nightly")
	}
	b.Close()
	b.Write("model.hcl", changedModel())
	return b
}

func copyOf(t *testing.T, from *bed.Bed) *bed.Bed {
	b := bed.New(t)
	b.Must(os.CopyFS(b.Dir, os.DirFS(from.Dir)))
	return b
}

func applyAll(t *testing.T, b *bed.Bed) error {
	_, err := b.Apply(t.Context(), runtime.ApplyOptions{Choice: change.Choice{Rebuild: true, Drop: true}})
	return err
}

// An apply has some hundred steps, so it fails before every seventh.
func TestFailureDuringApply(t *testing.T) {
	shaken := beforeChange(t, 20)
	calm := copyOf(t, shaken)
	calm.Open()
	before := read(calm)
	calm.Must(applyAll(t, calm))

	shaken.Open()
	for step := 1; ; step += 7 {
		shaken.Fuse.Set(step, step%2 == 0)
		err := applyAll(t, shaken)
		if !shaken.Fuse.Blown {
			shaken.Must(err)
			break
		}
		if err == nil || !strings.Contains(err.Error(), bed.ErrBlown.Error()) {
			t.Fatalf("the apply failed at step %d, but says: %v", step, err)
		}
		if shaken.Fuse.Set(0, false); step%4 == 0 {
			shaken.Open()
		}
		expectEqual(t, before, read(shaken), "a failure at step %d", step)
	}
	for _, b := range []*bed.Bed{calm, shaken} {
		b.Fuse.Set(0, false)
		deliver(b, 3, 20)
		run(t, b, "chain.nightly")
	}
	expectEqual(t, readAll(calm), readAll(shaken), "the apply, and another night")
}

func TestKillDuringApply(t *testing.T) {
	apply := func(b *bed.Bed) *exec.Cmd { return exec.Command("bwc", "-C", b.Dir, "apply", "--rebuild", "--drop") }
	start := beforeChange(t, items)
	calm, begun := copyOf(t, start), time.Now()
	calm.Must(apply(calm).Run())
	took, want := time.Since(begun), readAll(calm)

	random := rand.New(rand.NewPCG(*seed, 0))
	for range (*kills + 1) / 2 {
		b, moment := copyOf(t, start), time.Duration(random.Float64()*float64(took))
		cmd := apply(b)
		b.Must(cmd.Start())
		timer := time.AfterFunc(moment, func() { _ = cmd.Process.Kill() })
		if cmd.Wait() != nil && cmd.ProcessState.Exited() {
			t.Fatalf("bwc apply: %s", cmd.ProcessState)
		}
		timer.Stop()
		b.Must(apply(b).Run())
		expectEqual(t, want, readAll(b), "a kill at %s", moment)
	}
}
