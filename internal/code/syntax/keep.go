package syntax

import (
	"bytes"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// kept are the texts whose trees are shared, by their hashes. Of two with one hash, the later is merely parsed again.
var kept struct {
	sync.RWMutex
	texts map[uint64]*keptText
}

type keptText struct {
	src     []byte
	holders int
	trees   sync.Map // *Language to func() (*Tree, error)
}

// Keep makes every Parse of these texts share one tree, until release is called.
// It lets readers that know nothing of each other pay for a single parse.
func Keep(texts ...[]byte) (release func()) {
	kept.Lock()
	defer kept.Unlock()
	if kept.texts == nil {
		kept.texts = map[uint64]*keptText{}
	}
	hashes := make([]uint64, len(texts))
	for i, src := range texts {
		if hashes[i] = xxhash.Sum64(src); kept.texts[hashes[i]] == nil {
			kept.texts[hashes[i]] = &keptText{src: src}
		}
		kept.texts[hashes[i]].holders++
	}
	return func() {
		kept.Lock()
		defer kept.Unlock()
		for _, hash := range hashes {
			if kept.texts[hash].holders--; kept.texts[hash].holders == 0 {
				delete(kept.texts, hash)
			}
		}
	}
}

func findKept(src []byte) *keptText {
	hash := xxhash.Sum64(src)
	kept.RLock()
	defer kept.RUnlock()
	if text := kept.texts[hash]; text != nil && bytes.Equal(text.src, src) {
		return text
	}
	return nil
}

func (k *keptText) parse(lang *Language) (*Tree, error) {
	parse, _ := k.trees.LoadOrStore(lang, sync.OnceValues(func() (*Tree, error) { return parseWithin(timeLimit(k.src), lang, k.src) }))
	return parse.(func() (*Tree, error))()
}
