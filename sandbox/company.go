package sandbox

import (
	"sync"
	"sync/atomic"
)

// machine is all the commands of this process, whatever their pools: they share ports.
var machine company

// company lets a command run alone, and tells it afterwards whether it did.
type company struct {
	turn             sync.RWMutex
	entered, running atomic.Int64
}

func (c *company) enter(alone bool) (leave func() (accompanied bool)) {
	lock := c.turn.RLocker()
	if alone {
		lock = &c.turn
	}
	lock.Lock()
	number, others := c.entered.Add(1), c.running.Add(1) > 1
	return func() bool {
		defer lock.Unlock()
		defer c.running.Add(-1)
		return others || c.entered.Load() != number
	}
}
