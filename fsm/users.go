package fsm

import (
	"bytes"

	"hopring/internal/auth"
	"hopring/internal/pb"
)

// MaxKeysPerUser bounds one user's API keys.
const MaxKeysPerUser = 100

func keysOf(alias string) []byte { return append([]byte(alias), 0) }
func keyRow(k *pb.Key) []byte    { return append(keysOf(k.User), k.Hash...) }
func isAdmin(u *pb.User) bool    { return u.GetRole() == pb.Role_ROLE_ADMIN && !u.Disabled }

func (r *rows) user(alias string) *pb.User {
	if u := (&pb.User{}); r.get(rowUser, []byte(auth.FoldAlias(alias)), u) {
		return u
	}
	return nil
}

func (t *txn) putUser(u *pb.User) { t.put(rowUser, []byte(auth.FoldAlias(u.Alias)), u) }

func createUser(t *txn, u *pb.User) *pb.Result {
	if t.user(u.Alias) != nil {
		return refuse("alias: %q is taken; choose another", u.Alias)
	}
	t.putUser(u)
	return done
}

func updateUser(t *txn, change *pb.UpdateUser) *pb.Result {
	old := t.user(change.Alias)
	if old == nil || change.Epoch != nil && *change.Epoch != old.Epoch {
		return refuse("the user changed meanwhile; try again")
	}
	u := old.CloneVT()
	if change.Role != nil {
		u.Role = *change.Role
	}
	if change.Disabled != nil {
		u.Disabled = *change.Disabled
	}
	if change.PasswordHash != nil {
		u.PasswordHash = *change.PasswordHash
	}
	// Enabling a user again does not bring back old sessions.
	if change.PasswordHash != nil || u.Disabled {
		u.Epoch++
	}
	if isAdmin(old) && !t.adminRemains(u, nil) {
		return lockedOut()
	}
	t.putUser(u)
	return done
}

func createKey(t *txn, k *pb.Key) *pb.Result {
	keys := 0
	for range t.scan(rowKey, keysOf(k.User), nil) {
		keys++
	}
	if keys >= MaxKeysPerUser {
		return refuse("%s has %d keys, which is the limit; revoke one first", k.User, keys)
	}
	t.put(rowKey, keyRow(k), k)
	return done
}

func revokeKey(t *txn, k *pb.Key) *pb.Result {
	if u := t.user(k.User); isAdmin(u) && !t.adminRemains(u, k.Hash) {
		return lockedOut()
	}
	t.delete(rowKey, keyRow(k))
	return done
}

func recoverAdmin(t *txn, k *pb.Key) *pb.Result {
	u := t.user(k.User)
	if u == nil {
		u = &pb.User{Alias: k.User, CreatedAt: k.CreatedAt}
	}
	if !isAdmin(u) {
		// Whoever stopped or demoted this user had cause, so the old credentials do not get the role back.
		for rest := range t.scan(rowKey, keysOf(u.Alias), nil) {
			t.delete(rowKey, rest)
		}
		u.PasswordHash = ""
		u.Epoch++
	}
	u.Role, u.Disabled = pb.Role_ROLE_ADMIN, false
	t.putUser(u)
	t.put(rowKey, keyRow(k), k)
	return done
}

func lockedOut() *pb.Result {
	return refuse("that would leave no admin who can sign in; first give an admin a password, or a key that is not read-only")
}

// adminRemains reports whether some admin could still act if a user were as changed and a key were gone.
func (t *txn) adminRemains(changed *pb.User, revoked []byte) bool {
	for _, value := range t.scan(rowUser, nil, nil) {
		u := &pb.User{}
		if t.fail(u.UnmarshalVT(value)); u.Alias == changed.Alias {
			u = changed
		}
		if !isAdmin(u) {
			continue
		}
		if u.PasswordHash != "" {
			return true
		}
		for _, value := range t.scan(rowKey, keysOf(u.Alias), nil) {
			k := &pb.Key{}
			if t.fail(k.UnmarshalVT(value)); !k.ReadOnly && !bytes.Equal(k.Hash, revoked) {
				return true
			}
		}
	}
	return false
}
