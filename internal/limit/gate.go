package limit

import "time"

// Gate lets only so much of some costly work run at once.
type Gate struct {
	what            string
	running, queued chan struct{}
}

// NewGate returns a gate for what, with room for some to run and some more to wait.
func NewGate(what string, running, waiting int) *Gate {
	return &Gate{what, make(chan struct{}, running), make(chan struct{}, running+waiting)}
}

// Do runs f in its turn, or refuses at once if the queue is full.
func (g *Gate) Do(f func()) error {
	select {
	case g.queued <- struct{}{}:
		defer func() { <-g.queued }()
	default:
		return &Exceeded{g.what, time.Second}
	}
	g.running <- struct{}{}
	defer func() { <-g.running }()
	f()
	return nil
}
