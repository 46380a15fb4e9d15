package runner

// An allowance shares one of a run's limits among its steps, so that a noisy one starves no other.
type allowance struct {
	left    int
	steps   int // that are still expected
	reserve int // for each of them
}

func newAllowance(total, steps int) allowance {
	return allowance{left: total, steps: steps, reserve: total / (2 * max(steps, 1))}
}

// share is what the next step may use: its reserve, and half of what is not reserved.
func (a *allowance) share() int {
	if a.steps <= 1 {
		return a.left
	}
	unreserved := max(0, a.left-a.steps*a.reserve)
	return min(a.left, a.reserve+unreserved/2)
}

// spend takes off what a step used.
func (a *allowance) spend(used int) {
	a.left -= used
	a.steps--
}
