package reduce

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"

	"gpurepro/repro"
)

// maxHalvings bounds the values between a parameter's own and its least.
const maxHalvings = 32

// lowerParams tries each parameter's least value, and then bisects among its halves.
func (s *search) lowerParams(ctx context.Context) error {
	for _, p := range s.Lower {
		lower := lowerValues(p, s.Values[p.Name])
		for i := 0; len(lower) > 0; i = len(lower) / 2 {
			same, err := s.tryValue(ctx, p.Name, lower[i])
			if err != nil {
				return err
			}
			if same {
				lower = lower[:i]
			} else {
				lower = lower[i+1:]
			}
		}
	}
	return nil
}

// lowerValues are in ascending order.
func lowerValues(p repro.Param, text string) (values []string) {
	value, _ := strconv.ParseFloat(text, 64)
	for value > p.Min {
		value /= 2
		if p.Whole {
			value = math.Floor(value)
		}
		if value <= max(p.Min, 0) || len(values) == maxHalvings {
			value = p.Min
		}
		values = append(values, strconv.FormatFloat(value, 'f', -1, 64))
	}
	slices.Reverse(values)
	return values
}

func (s *search) tryValue(ctx context.Context, name, value string) (same bool, err error) {
	values := maps.Clone(s.Values)
	values[name] = value
	candidate := s.render(s.state, values)
	if err := s.screen(ctx, candidate); err != nil || !s.screened[candidate.Key()] {
		return false, err
	}
	same, err = s.judge.Confirm(ctx, candidate)
	if same {
		s.Values = values
	}
	return same, err
}
