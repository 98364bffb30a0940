// Package score measures how often each strategy picks a candidate that is known to be right.
package score

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/patchwinnow/winnow/verdict"
)

const (
	resamples = 2000 // of the instances, for an interval
	draws     = 40   // of a smaller pool, for a point of the curve
)

// The two pickers that bound every strategy.
const (
	Random = "random"
	Oracle = "oracle"
)

// Result compares the pickers over a batch's labelled instances.
type Result struct {
	Instances  int      `json:"instances"`
	Unlabelled int      `json:"unlabelled_candidates"` // they count as wrong
	Skipped    []string `json:"skipped_instances"`     // no labels, or no verdicts
	Pickers    []Picker `json:"pickers"`
	Curve      []Point  `json:"curve"`
}

// Picker is one way to pick, in instances resolved.
type Picker struct {
	Name     string     `json:"name"`
	Resolved float64    `json:"resolved"`
	Interval [2]float64 `json:"interval"` // 95%, by resampling instances
	// TiesAveraged does not reward or punish the order in which the candidates were listed.
	TiesAveraged float64 `json:"ties_averaged"`
	// OverRandom is the interval of Resolved less random's, on the same resamples.
	OverRandom [2]float64 `json:"over_random"`
}

// Point is the instances resolved when each pool is cut to a random few.
type Point struct {
	PoolSize int                `json:"pool_size"`
	Resolved map[string]float64 `json:"resolved"`
}

// Scorer takes in one pool at a time. Its randomness is seeded, so equal input gives equal figures.
type Scorer struct {
	result    Result
	picked    map[string][]float64 // by picker, then instance
	tieFree   map[string]float64
	curve     map[int]map[string]float64
	largest   int
	generator *rand.Rand
}

// New returns a Scorer with no pools.
func New(seed uint64) *Scorer {
	return &Scorer{
		result: Result{Skipped: []string{}}, picked: map[string][]float64{}, tieFree: map[string]float64{},
		curve: map[int]map[string]float64{}, generator: rand.New(rand.NewPCG(seed, 0)),
	}
}

var poolSizes = []int{1, 2, 3, 5, 10, 20, 40, 80, 160}

// Add scores one instance. labels says, by candidate id, which are right.
func (s *Scorer) Add(instance string, file *verdict.File, labels map[string]bool) error {
	if file == nil || len(labels) == 0 {
		s.result.Skipped = append(s.result.Skipped, instance)
		return nil
	}
	for _, c := range file.Candidates {
		if _, known := labels[c.ID]; !known {
			s.result.Unlabelled++
		}
	}
	picked, tieFree, err := outcomes(file, labels)
	if err != nil {
		return err
	}
	s.result.Instances++
	s.largest = max(s.largest, len(file.Candidates))
	for name, value := range picked {
		s.picked[name] = append(s.picked[name], value)
		s.tieFree[name] += tieFree[name]
	}
	for _, size := range poolSizes {
		if s.curve[size] == nil {
			s.curve[size] = map[string]float64{}
		}
		if err := s.addPoint(file, labels, size, tieFree); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scorer) addPoint(file *verdict.File, labels map[string]bool, size int, whole map[string]float64) (err error) {
	for range draws {
		values := whole
		if size < len(file.Candidates) {
			subset := verdict.File{Run: file.Run}
			for _, index := range slices.Sorted(slices.Values(s.generator.Perm(len(file.Candidates))[:size])) {
				subset.Candidates = append(subset.Candidates, file.Candidates[index])
			}
			if _, values, err = outcomes(&subset, labels); err != nil {
				return err
			}
		}
		for name, value := range values {
			s.curve[size][name] += value / draws
		}
	}
	return nil
}

// outcomes is each picker's chance of being right on one pool: as it picks, and with ties shared out.
func outcomes(file *verdict.File, labels map[string]bool) (picked, tieFree map[string]float64, err error) {
	share := func(ids []string) float64 {
		right := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !labels[id] })
		return float64(len(right)) / float64(max(1, len(ids)))
	}
	var all []string
	for _, c := range file.Candidates {
		all = append(all, c.ID)
	}
	picked = map[string]float64{Random: share(all), Oracle: math.Ceil(share(all))}
	tieFree = map[string]float64{Random: picked[Random], Oracle: picked[Oracle]}
	for _, strategy := range verdict.Strategies() {
		ranking, err := file.Pick(strategy)
		if err != nil {
			return nil, nil, err
		}
		var tied []string
		for _, cluster := range ranking.Clusters {
			if top := ranking.Clusters[0]; cluster.Score == top.Score && cluster.Size == top.Size {
				tied = append(tied, cluster.Members...)
			}
		}
		picked[string(strategy)], tieFree[string(strategy)] = share(tied[:min(1, len(tied))]), share(tied)
	}
	return picked, tieFree, nil
}

// Names lists the pickers in the order of a Result.
func Names() []string {
	names := []string{Random}
	for _, strategy := range verdict.Strategies() {
		names = append(names, string(strategy))
	}
	return append(names, Oracle)
}

// Result sums up the pools so far.
func (s *Scorer) Result() (Result, error) {
	result := s.result
	if result.Instances == 0 {
		return result, errors.New("no instance has both verdicts and labels")
	}
	totals := s.resample()
	for _, name := range Names() {
		gains := slices.Clone(totals[name])
		for i := range gains {
			gains[i] -= totals[Random][i]
		}
		sum := 0.0
		for _, value := range s.picked[name] {
			sum += value
		}
		result.Pickers = append(result.Pickers, Picker{
			Name: name, Resolved: rounded(sum), TiesAveraged: rounded(s.tieFree[name]), Interval: interval(totals[name]), OverRandom: interval(gains),
		})
	}
	for _, size := range poolSizes {
		point := Point{PoolSize: min(size, s.largest), Resolved: map[string]float64{}}
		for name, value := range s.curve[size] {
			point.Resolved[name] = rounded(value)
		}
		if result.Curve = append(result.Curve, point); size >= s.largest {
			break
		}
	}
	return result, nil
}

// resample gives each picker's total on the same bootstrap samples.
func (s *Scorer) resample() map[string][]float64 {
	totals := map[string][]float64{}
	sample := make([]int, s.result.Instances)
	for range resamples {
		for i := range sample {
			sample[i] = s.generator.IntN(len(sample))
		}
		for name, values := range s.picked {
			sum := 0.0
			for _, instance := range sample {
				sum += values[instance]
			}
			totals[name] = append(totals[name], sum)
		}
	}
	return totals
}

func interval(totals []float64) [2]float64 {
	sorted := slices.Sorted(slices.Values(totals))
	return [2]float64{rounded(sorted[resamples/40]), rounded(sorted[resamples-1-resamples/40])}
}

func rounded(value float64) float64 { return math.Round(value*100) / 100 }
