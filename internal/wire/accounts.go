package wire

import "time"

// Login is an alias and a password, or else an API key.
type Login struct {
	Alias    string `json:"alias,omitempty" maxLength:"400"`
	Password string `json:"password,omitempty" maxLength:"1024"`
	Key      string `json:"key,omitempty" maxLength:"1024" doc:"The session can do no more than this key, and ends when it is revoked."`
}

// Signup says whether anyone may create a user.
type Signup struct {
	Open bool `json:"open"`
}

// Session is a login that worked.
type Session struct {
	Alias     string    `json:"alias"`
	Token     string    `json:"token" doc:"A JWT that every node takes in place of an API key."`
	ExpiresAt time.Time `json:"expires_at"`
}

// CreateUser is a request for a new user.
type CreateUser struct {
	Alias    string `json:"alias"`
	Password string `json:"password,omitempty" doc:"Only an admin may leave it out, for a user who has only API keys."`
	Role     string `json:"role,omitempty" enum:"user,editor,admin" doc:"Only an admin may give one."`
}

// PatchUser changes the fields that it has.
type PatchUser struct {
	Password        *string `json:"password,omitempty" doc:"Ends the user's sessions."`
	CurrentPassword string  `json:"current_password,omitempty" maxLength:"1024" doc:"Needed by a user who is not an admin."`
	Role            string  `json:"role,omitempty" enum:"user,editor,admin"`
	Disabled        *bool   `json:"disabled,omitempty" doc:"Stops the user's sessions and keys. Their links go on."`
}

// User is a user as the API shows them.
type User struct {
	Alias       string    `json:"alias"`
	Role        string    `json:"role" enum:"user,editor,admin"`
	Disabled    bool      `json:"disabled"`
	ReadOnly    bool      `json:"read_only,omitempty" doc:"For the caller: the key in use can change nothing."`
	HasPassword bool      `json:"has_password"`
	CreatedAt   time.Time `json:"created_at"`
}

// CreateKey is a request for a new API key.
type CreateKey struct {
	Name     string `json:"name" doc:"What it is for."`
	ReadOnly bool   `json:"read_only,omitempty"`
	User     string `json:"user,omitempty" doc:"Left out, the caller. Only an admin may name another."`
}

// Key is an API key as the API shows it.
type Key struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	User      string    `json:"user"`
	ReadOnly  bool      `json:"read_only"`
	CreatedAt time.Time `json:"created_at"`
	Key       string    `json:"key,omitempty" doc:"The key itself, shown only when it is made."`
}

// Recovery proves that its sender holds the cluster secret.
type Recovery struct {
	Proof string `json:"proof" maxLength:"1000" doc:"Made by 'hopring keys recover'."`
}
