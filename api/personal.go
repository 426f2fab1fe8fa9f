package api

import (
	"bytes"
	"errors"

	"github.com/valyala/fasthttp"

	"hopring/internal/link"
	"hopring/internal/resolve"
	"hopring/internal/visitor"
)

// isForm reports whether a request comes from one of the pages that lead on to a link.
func isForm(ctx *fasthttp.RequestCtx) bool {
	return ctx.IsPost() && bytes.HasPrefix(ctx.PostBody(), []byte("password="))
}

// redirectPersonally serves a link whose answer depends on the visit.
func (s *Server) redirectPersonally(v *visit, target *resolve.Target) {
	ctx, l := v.ctx, target.Personal
	switch {
	case l.PasswordHash != "" && !ctx.IsPost():
		pagePassword.write(ctx)
		return
	// Its button lets on a person whose browser was taken for a bot.
	case l.MaxVisits > 0 && !ctx.IsPost() && !v.isPerson():
		pageNeutral.write(ctx)
		return
	}
	if l.PasswordHash != "" {
		// Right ones count here too, or whoever knows one could keep the hashing busy.
		if err := s.limits.forms.Take(v.view.Settings.Logins, v.network()); err != nil {
			s.turnAway(ctx, err)
			return
		}
		right, err := s.guess(&v.request, &s.limits.linkGuesses, v.view.Settings.LinkGuesses, v.key, string(ctx.PostArgs().Peek("password")), l.PasswordHash)
		if err != nil {
			s.turnAway(ctx, err)
			return
		}
		if !right {
			pageWrong.write(ctx)
			return
		}
	}
	if l.MaxVisits > 0 {
		if err := s.node.SpendVisit(target); err != nil {
			s.turnAway(ctx, err)
			return
		}
	}
	chosen, variant := link.Choose(target.Clicks.Key, l, v)
	to := link.NewRedirect(link.Location(chosen), !l.DropQuery)
	s.send(v, target, &to, variant)
}

// isPerson reports whether someone means to go there now, as opposed to a program that looks ahead.
func (v *visit) isPerson() bool {
	kind, _ := v.Device()
	return !v.ctx.IsHead() && !v.looksAhead() && kind != visitor.Bot
}

// turnAway shows a visitor the page for an error.
func (s *Server) turnAway(ctx *fasthttp.RequestCtx, err error) {
	switch {
	case errors.Is(err, link.ErrUsedUp):
		pageGone.write(ctx)
	case errors.Is(err, link.ErrNotFound):
		pageNotFound.write(ctx)
	case s.refusal(ctx, err).Status == fasthttp.StatusTooManyRequests:
		pageTooMany.write(ctx)
	default:
		pageUnavailable.write(ctx)
	}
}
