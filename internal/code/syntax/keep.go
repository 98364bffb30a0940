package syntax

import (
	"bytes"
	"slices"
	"sync"
)

// kept are the texts whose trees are shared, by length.
var kept struct {
	sync.RWMutex
	texts map[int][]*keptText
}

type keptText struct {
	src   []byte
	trees sync.Map // *Language to func() (*Tree, error)
}

// Keep makes every Parse of these texts share one tree, until release is called.
// It lets readers that know nothing of each other pay for a single parse.
func Keep(texts ...[]byte) (release func()) {
	kept.Lock()
	defer kept.Unlock()
	if kept.texts == nil {
		kept.texts = map[int][]*keptText{}
	}
	own := make([]*keptText, len(texts))
	for i, src := range texts {
		own[i] = &keptText{src: src}
		kept.texts[len(src)] = append(kept.texts[len(src)], own[i])
	}
	return func() {
		kept.Lock()
		defer kept.Unlock()
		for _, text := range own {
			size := len(text.src)
			if kept.texts[size] = slices.DeleteFunc(kept.texts[size], func(other *keptText) bool { return other == text }); len(kept.texts[size]) == 0 {
				delete(kept.texts, size)
			}
		}
	}
}

func findKept(src []byte) *keptText {
	kept.RLock()
	defer kept.RUnlock()
	for _, text := range kept.texts[len(src)] {
		if bytes.Equal(text.src, src) {
			return text
		}
	}
	return nil
}

func (k *keptText) parse(lang *Language) (*Tree, error) {
	parse, _ := k.trees.LoadOrStore(lang, sync.OnceValues(func() (*Tree, error) { return parseWithin(timeLimit(k.src), lang, k.src) }))
	return parse.(func() (*Tree, error))()
}
