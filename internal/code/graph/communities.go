package graph

// Partition is a division of a graph's nodes into communities.
type Partition struct {
	Of         []int     // by node: its community, which is numbered by one of its nodes
	Degree     []float64 // by node: the weight of its links
	Modularity float64
}

const maxSweeps = 100

// Communities moves each node in turn to the neighbours' community that gains the most modularity, until none
// moves. Direction is ignored. Unlike the usual randomised method, the same links always give the same result.
func Communities(n int, links []Link, resolution float64) Partition {
	p := Partition{Of: make([]int, n), Degree: make([]float64, n)}
	neighbours, total := make([][]Link, n), 0.0
	for _, link := range links {
		neighbours[link.From] = append(neighbours[link.From], link)
		neighbours[link.To] = append(neighbours[link.To], Link{link.To, link.From, link.Weight})
		p.Degree[link.From] += link.Weight
		p.Degree[link.To] += link.Weight
		total += 2 * link.Weight
	}
	size, towards := make([]float64, n), make([]float64, n)
	for i := range n {
		p.Of[i], size[i] = i, p.Degree[i]
	}
	if total == 0 {
		return p
	}
	for sweep, moved := 0, true; moved && sweep < maxSweeps; sweep++ {
		moved = false
		for i := range n {
			for _, link := range neighbours[i] {
				towards[p.Of[link.To]] += link.Weight
			}
			size[p.Of[i]] -= p.Degree[i]
			gain := func(community int) float64 { return towards[community] - resolution*size[community]*p.Degree[i]/total }
			best := p.Of[i]
			for _, link := range neighbours[i] {
				if community := p.Of[link.To]; gain(community) > gain(best)+1e-12 {
					best = community
				}
			}
			for _, link := range neighbours[i] {
				towards[p.Of[link.To]] = 0
			}
			moved, p.Of[i] = moved || best != p.Of[i], best
			size[best] += p.Degree[i]
		}
	}
	for _, link := range links {
		if p.Of[link.From] == p.Of[link.To] {
			p.Modularity += 2 * link.Weight / total
		}
	}
	for _, weight := range size {
		p.Modularity -= resolution * (weight / total) * (weight / total)
	}
	return p
}
