package faults

import (
	"math"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

// register is one key. Its state is the URL that it has, or nothing.
var register = porcupine.Model{
	Init: func() any { return "" },
	Step: func(state, input, _ any) (bool, any) {
		before, _ := state.(string)
		op, _ := input.(operation)
		if op.kind == "read" {
			return op.url == before, before
		}
		status, after := write(before, op)
		return op.unknown() || op.status == status, after
	},
}

// write says what a write comes to.
func write(before string, op operation) (status int, after string) {
	switch {
	case op.kind == "put":
		return http.StatusOK, op.url
	case op.kind == "claim" && before == "":
		return http.StatusCreated, op.url
	case op.kind == "claim":
		return http.StatusConflict, before
	case before == "":
		return http.StatusNotFound, before
	case op.kind == "delete":
		return http.StatusNoContent, ""
	case op.expected != before:
		return http.StatusPreconditionFailed, before
	}
	return http.StatusOK, op.url
}

// linearizable checks one key's writes and reads. A write of unknown outcome may take effect at any later time, or never.
func linearizable(operations []operation) porcupine.CheckResult {
	var calls []porcupine.Operation
	for _, op := range operations {
		call := porcupine.Operation{Input: op, Call: int64(op.began.Sub(operations[0].began)), Return: int64(op.ended.Sub(operations[0].began))}
		if op.unknown() {
			call.Return = math.MaxInt64
		}
		// A put that nobody saw can be left out, since nothing else depends on what it replaced.
		unseen := op.kind == "put" && !slices.ContainsFunc(operations, func(o operation) bool { return o.kind == "read" && o.url == op.url })
		if !op.unsent && op.kind != "follow" && (!op.unknown() || op.kind != "read" && !unseen) {
			calls = append(calls, call)
		}
	}
	return porcupine.CheckOperationsTimeout(register, calls, time.Minute)
}

// invented returns a redirect to where the key cannot have led by then.
func invented(operations []operation) (operation, bool) {
	for _, visit := range operations {
		if visit.kind == "follow" && visit.status == http.StatusFound && !slices.ContainsFunc(operations, func(op operation) bool {
			return op.url == visit.url && op.kind != "follow" && op.kind != "read" && op.began.Before(visit.ended) && (op.unknown() || op.status/100 == 2)
		}) {
			return visit, true
		}
	}
	return operation{}, false
}

func TestTheModelCanFail(t *testing.T) {
	op := func(kind, url, expected string, status int) operation {
		return operation{kind: kind, url: url, expected: expected, answer: answer{status: status}}
	}
	claimed := op("claim", "a", "", 201)
	for name, c := range map[string]struct {
		operations []operation
		fine       bool
	}{
		"an unknown edit that shows late": {[]operation{claimed, op("edit", "b", "a", 503), op("read", "a", "", 200), op("read", "b", "", 200), op("follow", "a", "", 302)}, true},
		"an unknown edit that is undone":  {[]operation{claimed, op("edit", "b", "a", 503), op("read", "b", "", 200), op("read", "a", "", 200)}, false},
		"two winners":                     {[]operation{claimed, op("claim", "b", "", 201)}, false},
		"a lost link":                     {[]operation{claimed, op("read", "", "", 404)}, false},
		"an edit over an edit":            {[]operation{claimed, op("edit", "b", "a", 200), op("edit", "c", "a", 200)}, false},
		"a refused destination":           {[]operation{claimed, op("claim", "b", "", 409), op("follow", "b", "", 302)}, false},
	} {
		for i := range c.operations {
			c.operations[i].began, c.operations[i].ended = time.Unix(int64(2*i), 0), time.Unix(int64(2*i+1), 0)
		}
		if _, wrong := invented(c.operations); (linearizable(c.operations) == porcupine.Ok && !wrong) != c.fine {
			t.Errorf("%s: the checks are wrong", name)
		}
	}
}
