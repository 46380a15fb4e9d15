package repro

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"gpurepro/internal/pkgspec"
	"gpurepro/internal/words"
)

// maxPins is several times what the largest real environment has.
const maxPins = 2000

// A Lock says exactly what was installed for some packages. It holds no address. An agent can lie,
// so a later install takes it only as constraints on its own solve.
type Lock struct {
	For   Packages `json:"for"` // what was asked for, with a toolkit's packages if one was installed
	Conda []Pin    `json:"packages,omitempty"`
	Pip   []Pin    `json:"pip,omitempty"`
}

// A Pin is one installed package.
type Pin struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Build   string `json:"build,omitempty"`
	SHA256  string `json:"sha256,omitempty"` // of its archive
}

var (
	bareName    = regexp.MustCompile(`^\w[\w.+-]{0,99}$`)
	bareVersion = regexp.MustCompile(`^\w[\w.+!]{0,63}$`)
	sha256Sum   = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

func (p Pin) isBare() bool {
	return Software{Name: p.Name, Version: p.Version}.IsBare() &&
		(p.Build == "" || bareVersion.MatchString(p.Build)) && (p.SHA256 == "" || sha256Sum.MatchString(p.SHA256))
}

// Check refuses a lock that holds anything but bare names, versions, builds and hashes.
func (l Lock) Check() error {
	if len(l.Conda)+len(l.Pip) > maxPins || len(l.For.Conda)+len(l.For.Pip) > maxPins {
		return errors.New("a lock has too many packages")
	}
	return errors.Join(checkLocked(pkgspec.Conda, l.For.Conda, l.Conda), checkLocked(pkgspec.Pip, l.For.Pip, l.Pip))
}

func checkLocked(source pkgspec.Source, specs []string, pins []Pin) error {
	for _, spec := range specs {
		if err := source.Check(spec); err != nil {
			return fmt.Errorf("a lock is for %q, which %w", words.Clip(spec, 80), err)
		}
	}
	for _, pin := range pins {
		if !pin.isBare() || source.Check(pin.Name) != nil {
			return fmt.Errorf("a lock's entry for %q is not a bare name and version", words.Clip(pin.Name, 80))
		}
	}
	return nil
}

// Locks lists those of the run's environments, each once.
func (r *Record) Locks() []Lock {
	var locks []Lock
	for _, step := range r.Steps {
		if step.End == nil || step.End.Lock == nil {
			continue
		}
		if !slices.ContainsFunc(locks, func(l Lock) bool { return l.For.Equal(step.End.Lock.For) }) {
			locks = append(locks, *step.End.Lock)
		}
	}
	return locks
}
