package graph

import "math"

// Link is a weighted arrow between two numbered nodes.
type Link struct {
	From, To int32
	Weight   float64
}

// Damping is the usual chance that PageRank's walker follows a link rather than starts again.
const Damping = 0.85

const (
	rankTolerance = 1e-6
	rankRounds    = 100
)

// PageRank ranks the nodes, with a sum of 1. The walker starts again at each node in proportion
// to restart, which has an entry for each; if all are 0, anywhere.
func PageRank(links []Link, restart []float64, damping float64) []float64 {
	home, leaving := normalised(restart), make([]float64, len(restart))
	for _, link := range links {
		leaving[link.From] += link.Weight
	}
	rank, next, share := normalised(restart), make([]float64, len(restart)), make([]float64, len(restart))
	for range rankRounds {
		again := 1 - damping
		for i := range rank {
			if leaving[i] > 0 {
				share[i] = damping * rank[i] / leaving[i]
			} else {
				again += damping * rank[i]
			}
		}
		for i := range next {
			next[i] = again * home[i]
		}
		for _, link := range links {
			next[link.To] += share[link.From] * link.Weight
		}
		change := 0.0
		for i := range rank {
			change += math.Abs(next[i] - rank[i])
		}
		if rank, next = next, rank; change < rankTolerance {
			break
		}
	}
	return rank
}

func normalised(weights []float64) []float64 {
	sum := 0.0
	for _, weight := range weights {
		sum += weight
	}
	shares := make([]float64, len(weights))
	for i, weight := range weights {
		if shares[i] = 1 / float64(len(weights)); sum > 0 {
			shares[i] = weight / sum
		}
	}
	return shares
}
