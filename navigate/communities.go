package navigate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/patchwinnow/winnow/internal/code/graph"
	"github.com/patchwinnow/winnow/internal/output/render"
)

// CommunitiesRequest asks for the groups of files that use each other most.
type CommunitiesRequest struct {
	Resolution float64 // 1; higher gives smaller groups
	Limit      int     // 20
	Members    int     // 12 files for each
}

// Communities is such groups, largest first.
type Communities struct {
	Answer
	Limited
	Modularity    float64     `json:"modularity"`
	WeakPartition bool        `json:"weak_partition"`
	Resolution    float64     `json:"resolution"`
	Files         int         `json:"files"`
	Communities   []Community `json:"communities"`
}

// Community is labelled by its commonest folder and its best connected file. Its members come best connected first.
type Community struct {
	Label   string   `json:"label"`
	Size    int      `json:"size"`
	Members []string `json:"members"`
	Omitted int      `json:"omitted"`
}

const weakModularity = 0.3

func checkResolution(resolution *float64) error {
	if *resolution = cmp.Or(*resolution, 1); *resolution > 0 && *resolution <= 100 {
		return nil
	}
	return fmt.Errorf("resolution must be above 0 and at most 100, not %v", *resolution)
}

// Communities groups the files of code.
func (r *Repo) Communities(ctx context.Context, q CommunitiesRequest) (*Communities, error) {
	if err := errors.Join(checkResolution(&q.Resolution), bounded("limit", &q.Limit, 20, 1, maxLimit), bounded("members", &q.Members, 12, 1, maxLimit)); err != nil {
		return nil, err
	}
	return ask(ctx, r, func(v *view) (*Communities, error) {
		links, err := v.FileLinks(ctx)
		if err != nil {
			return nil, err
		}
		groups, modularity := v.communities(links, q.Resolution)
		c := &Communities{Modularity: rounded(modularity), WeakPartition: modularity < weakModularity, Resolution: q.Resolution, Files: len(v.Code())}
		c.Communities, c.Limited = limited(groups, q.Limit)
		for i := range c.Communities {
			group := &c.Communities[i]
			group.Members, group.Omitted = group.Members[:min(group.Size, q.Members)], max(group.Size-q.Members, 0)
		}
		return c, nil
	})
}

func (v *view) communities(links []graph.FileLink, resolution float64) (groups []Community, modularity float64) {
	partition := graph.Communities(len(v.Code()), graph.Plain(links), resolution)
	members := make([][]int, len(v.Code()))
	for place, community := range partition.Of {
		members[community] = append(members[community], place)
	}
	for _, places := range slices.DeleteFunc(members, func(places []int) bool { return len(places) == 0 }) {
		slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(rounded(partition.Degree[b]), rounded(partition.Degree[a])) })
		group, folders, commonest := Community{Size: len(places)}, map[string]int{}, ""
		for _, place := range places {
			name := v.Code()[place].Path
			group.Members = append(group.Members, name)
			if folders[path.Dir(name)]++; folders[path.Dir(name)] > folders[commonest] {
				commonest = path.Dir(name)
			}
		}
		group.Label = fmt.Sprintf("%s (%s)", commonest, strings.TrimPrefix(group.Members[0], commonest+"/"))
		groups = append(groups, group)
	}
	slices.SortFunc(groups, func(a, b Community) int { return cmp.Or(b.Size-a.Size, cmp.Compare(a.Members[0], b.Members[0])) })
	return groups, partition.Modularity
}

// Text renders the result.
func (c *Communities) Text() string {
	p := c.newPage()
	if p.line("%s in %s; modularity %.3f", render.Count(c.Files, "file"), render.Count(c.Total, "group"), c.Modularity); c.WeakPartition {
		p.line("the groups are weak: files depend on other groups nearly as much as on their own")
	}
	for _, group := range c.Communities {
		p.line("%s: %s", group.Label, render.Count(group.Size, "file"))
		for _, member := range group.Members {
			p.line("  %s", member)
		}
		p.omitted(group.Omitted, "file", "raise members")
	}
	p.omitted(c.Omitted, "group", "raise limit")
	return p.String()
}
