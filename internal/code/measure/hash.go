package measure

import "math/bits"

// A run of tokens is hashed as a polynomial modulo a prime. The hash of any part of
// a file is then a difference of two running sums, so nesting costs nothing extra.
const (
	prime   = 1<<61 - 1
	base    = 0x1b873593cc9e2d51
	inverse = 0x16b16b088a7398d8 // of base
)

func plus(a, b uint64) uint64 {
	if a+b >= prime {
		return a + b - prime
	}
	return a + b
}

func minus(a, b uint64) uint64 { return plus(a, prime-b) }

func times(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return plus(high<<3|low>>61, low&prime)
}

// scatter turns any number into an unrelated one below the prime.
func scatter(x uint64) uint64 {
	high, low := bits.Mul64(x^0x9e3779b97f4a7c15, 0xd1342543de82ef95)
	return (high ^ low) % prime
}

// hashText is FNV-1a without carriage returns, which are layout.
func hashText(text []byte) uint64 {
	hash := uint64(14695981039346656037)
	for _, c := range text {
		if c != '\r' {
			hash = (hash ^ uint64(c)) * 1099511628211
		}
	}
	return scatter(hash)
}
