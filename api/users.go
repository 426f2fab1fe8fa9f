package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"hopring/internal/auth"
	"hopring/internal/link"
	"hopring/internal/pb"
	"hopring/internal/wire"
)

func (r rest) userRoutes() {
	register(r, guests, "POST /api/v1/users", withStatus(describe("create-user", "Create a user: for admins, or anyone while signup is open"), http.StatusCreated), r.createUser)
	register(r, admins, "GET /api/v1/users", describe("list-users", "List the users"), r.listUsers)
	register(r, users, "GET /api/v1/me", describe("get-me", "The caller"), func(ctx context.Context, _ *nothing) (*body[wire.User], error) {
		e := exchangeOf(ctx)
		me := showUser(e.view.User(e.caller.User))
		me.ReadOnly = e.caller.ReadOnly
		return &body[wire.User]{me}, nil
	})
	register(r, users, "GET /api/v1/users/{alias}", describe("get-user", "Read the caller, or for an admin anyone"), r.getUser)
	register(r, users, "PATCH /api/v1/users/{alias}", describe("update-user", "Change a password; for admins also a role, or disable a user"), r.updateUser)
}

// UserPath names a user.
type UserPath struct {
	Alias string `path:"alias" maxLength:"400"`
}

// user returns a user whom the caller may act for; with no alias, the caller.
func (e *exchange) user(alias string) (*pb.User, error) {
	u := e.view.User(cmp.Or(alias, e.caller.User))
	switch {
	case u.GetAlias() != e.caller.User && !e.caller.Admin:
		return nil, forbidden("only an admin may act for another user")
	case u == nil:
		return nil, problem(http.StatusNotFound, "no user has this alias")
	}
	return u, nil
}

// whose returns the owner whose links a request is about. For an admin who names none that is everyone, and empty.
func (e *exchange) whose(alias string) (string, error) {
	if alias == "" && e.caller.Admin {
		return "", nil
	}
	u, err := e.user(alias)
	return u.GetAlias(), err
}

func showUser(u *pb.User) wire.User {
	return wire.User{Alias: u.Alias, Role: auth.Roles[u.Role], Disabled: u.Disabled, HasPassword: u.PasswordHash != "", CreatedAt: utc(u.CreatedAt)}
}

// role reads a name that the schema has checked. None is a plain user.
func role(name string) pb.Role { return pb.Role(max(slices.Index(auth.Roles[:], name), 0)) }

func (s *Server) userPassword(password string) (string, error) {
	if err := auth.CheckPassword(password, auth.MinPassword); err != nil {
		return "", &link.FieldError{Field: "password", Err: err}
	}
	return s.hash(password)
}

func (s *Server) createUser(ctx context.Context, in *body[wire.CreateUser]) (*body[wire.User], error) {
	e, u := exchangeOf(ctx), &pb.User{Role: role(in.Body.Role), CreatedAt: time.Now().UnixMilli()}
	admin := e.caller.GetAdmin()
	if !admin {
		if err := s.admitSignup(e, u.Role, in.Body.Alias); err != nil {
			return nil, err
		}
	}
	var err error
	if u.Alias, err = auth.ParseAlias(in.Body.Alias); err != nil {
		return nil, &link.FieldError{Field: "alias", Err: err}
	}
	if in.Body.Password != "" || !admin {
		if u.PasswordHash, err = s.userPassword(in.Body.Password); err != nil {
			return nil, err
		}
	}
	return &body[wire.User]{showUser(u)}, s.addUser(ctx, u)
}

func (s *Server) admitSignup(e *exchange, role pb.Role, alias string) error {
	settings := &e.view.Settings
	switch {
	case !settings.OpenSignup && e.caller == nil:
		return problem(http.StatusUnauthorized, "sign-up is closed, so only an admin can create a user; send the header Authorization: Bearer KEY")
	case !settings.OpenSignup:
		return forbidden("sign-up is closed, so only an admin can create a user")
	case role != pb.Role_ROLE_USER:
		return forbidden("role: only an admin can give one")
	}
	if err := s.limits.signups.Take(settings.Signups, e.network()); err != nil {
		return err
	}
	// Counted apart from logins, or signing up as someone would lock them out.
	return s.limits.accountGuesses.Take(settings.AccountGuesses, []byte("\n"+auth.FoldAlias(alias)))
}

func (s *Server) addUser(ctx context.Context, u *pb.User) error {
	if exchangeOf(ctx).view.Sizes().Users >= maxUsers {
		return full("users", maxUsers)
	}
	return s.node.Change(ctx, &pb.Command{Op: &pb.Command_CreateUser{CreateUser: u}})
}

func (*Server) listUsers(ctx context.Context, in *Paging) (*body[wire.Page[wire.User]], error) {
	return pageOf(*in, func(from string, limit int) (shown []wire.User) {
		for _, u := range exchangeOf(ctx).view.Users(from, limit) {
			shown = append(shown, showUser(u))
		}
		return shown
	}, func(u wire.User) string { return u.Alias })
}

func (*Server) getUser(ctx context.Context, in *UserPath) (*body[wire.User], error) {
	u, err := exchangeOf(ctx).user(in.Alias)
	if err != nil {
		return nil, err
	}
	return &body[wire.User]{showUser(u)}, nil
}

func (s *Server) updateUser(ctx context.Context, in *struct {
	UserPath
	Body wire.PatchUser
}) (*body[wire.User], error) {
	e, patch := exchangeOf(ctx), &in.Body
	u, err := e.user(in.Alias)
	if err != nil {
		return nil, err
	}
	change := &pb.UpdateUser{Alias: u.Alias, Disabled: patch.Disabled}
	if patch.Role != "" {
		change.Role = new(role(patch.Role))
	}
	if !e.caller.Admin && (change.Role != nil || change.Disabled != nil) {
		return nil, forbidden("only an admin can change a role, or disable a user")
	}
	if patch.Password != nil {
		// Or a stolen token or key would be enough to take the account for good.
		if !e.caller.Admin || patch.CurrentPassword != "" {
			if err := s.checkPassword(e, u.Alias, patch.CurrentPassword, forbidden("current_password: this is not the present password; an admin can set one without it")); err != nil {
				return nil, err
			}
			change.Epoch = &u.Epoch
		}
		hash, err := s.userPassword(*patch.Password)
		if change.PasswordHash = &hash; err != nil {
			return nil, err
		}
	}
	if err := s.node.Change(ctx, &pb.Command{Op: &pb.Command_UpdateUser{UpdateUser: change}}); err != nil {
		return nil, err
	}
	view, err := s.node.FreshView(ctx)
	return &body[wire.User]{showUser(view.User(u.Alias))}, err
}
