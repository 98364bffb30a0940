package graph

import "sync"

// A memo works each value out once. The computation must not ask for its own key.
type memo[K comparable, V any] struct{ values sync.Map }

type memoized[V any] struct {
	once  sync.Once
	value V
}

func (m *memo[K, V]) get(key K, compute func() V) V {
	kept, ok := m.values.Load(key)
	if !ok {
		kept, _ = m.values.LoadOrStore(key, &memoized[V]{})
	}
	entry := kept.(*memoized[V])
	entry.once.Do(func() { entry.value = compute() })
	return entry.value
}
