package lint

import "github.com/patchwinnow/winnow/internal/code/index"

// poolSearchBytes is the most code that is parsed to find copies of a pool's blocks.
const poolSearchBytes = 1 << 20

// holding is Snapshot.Holding after the change, which must parse every file that is new to the index.
// A pool's run does not wait for that.
func (p *pass) holding(key uint64) []*index.File {
	if !p.ForPool || once(p.Linter, "small", "", func() bool { return codeBytes(p.before) <= poolSearchBytes }) {
		return p.after.Holding(key)
	}
	p.leave(gap{coverage, "in a repository of this size, only the changed files were searched for copies; winnow lint searches all", gapDetail{Reason: "large_repository"}})
	return p.after.ChangedHolding(key)
}

// shape lists a file's symbols and blocks that have one key.
type shape struct{ symbols, blocks []int }

func (p *pass) shapesIn(file *index.File) map[uint64]shape {
	type shapesOf struct{ *index.File }
	return share(p, shapesOf{file}, func() map[uint64]shape {
		shapes := map[uint64]shape{}
		for i := range file.Facts().Symbols {
			key := file.Facts().Symbols[i].Measure.BodyKey
			shapes[key] = shape{symbols: append(shapes[key].symbols, i)}
		}
		for i, b := range file.Facts().Blocks {
			shapes[b.Key] = shape{shapes[b.Key].symbols, append(shapes[b.Key].blocks, i)}
		}
		return shapes
	})
}

func codeBytes(snapshot *index.Snapshot) (total int64) {
	for _, file := range snapshot.Files() {
		if file.Language != nil && file.Language.IsCode() {
			total += file.Size
		}
	}
	return total
}
