package api

import (
	"errors"
	"fmt"
	"runtime"

	"hopring/internal/auth"
	"hopring/internal/limit"
	"hopring/internal/settings"
	"hopring/node"
)

// Every node holds all of these in memory, and a backup holds them in one piece.
const (
	maxUsers   = 100_000
	maxKeys    = 50_000
	maxDomains = 1000
	maxBlocked = 250_000
)

func full(what string, limit int) error {
	return node.Refusal(fmt.Sprintf("the cluster has reached its limit of %d %s", limit, what))
}

// limits are this node's counts for the rate_limit settings.
type limits struct {
	writes, logins, forms, signups, accountGuesses, linkGuesses, redirects limit.Table
	// hashing leaves most of the cores to redirects, however many passwords arrive.
	hashing *limit.Gate
	// large bounds the memory of users' large requests, which swell when they are parsed.
	large *limit.Gate
}

func newLimits() *limits {
	l := &limits{hashing: limit.NewGate("passwords are being checked", max(runtime.GOMAXPROCS(0)/4, 1), 64)}
	l.large = limit.NewGate("large requests at once", 4, 32)
	l.forms.What = "passwords from this address"
	l.writes.What, l.logins.What, l.signups.What, l.redirects.What = "writes", "logins from this address", "sign-ups from this address", "visits"
	l.accountGuesses.What, l.linkGuesses.What = "failed tries for this account", "wrong passwords"
	return l
}

func (s *Server) hash(password string) (hash string, err error) {
	err = s.limits.hashing.Do(func() { hash = auth.HashPassword(password) })
	return hash, err
}

// guess checks a password, unless its subject has had too many wrong ones.
func (s *Server) guess(r *request, guesses *limit.Table, rate settings.Rate, subject []byte, password, hash string) (bool, error) {
	return guesses.Guess(rate, subject, r.network(), s.limits.hashing, func() bool { return auth.VerifyPassword(password, hash) })
}

func isBusy(err error) bool { return errors.As(err, new(*limit.Exceeded)) }
