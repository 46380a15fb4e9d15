// Package chance says when clean attempts are enough to claim that a bug is absent.
package chance

// Tolerated is the most chance of having missed a bug that a claim may leave.
const Tolerated = 0.01

// OfMiss is the chance that so many attempts would all be clean, if a bug were as frequent in them as where it was
// seen. Two of two attempts do not show that a bug always comes, so the chance is taken over all rates that the seen
// attempts allow, by Laplace's rule of succession.
func OfMiss(attempts, seenShown, seenClean int) float64 {
	chance := 1.0
	for i := range attempts {
		chance *= float64(seenClean+i+1) / float64(seenShown+seenClean+i+2)
	}
	return chance
}
