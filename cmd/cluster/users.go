package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"hopring/client"
)

const passwordHelp = "The password is asked for, or read from standard input, or given in HOPRING_PASSWORD."

var standardInput = bufio.NewReader(os.Stdin)

// askPassword returns what a flag gave, or else asks without showing what is typed.
func askPassword(given, prompt string) (string, error) {
	if given != "" {
		return given, nil
	}
	if fd := int(os.Stdin.Fd()); term.IsTerminal(fd) {
		fmt.Fprint(os.Stderr, prompt, ": ")
		typed, err := term.ReadPassword(fd)
		fmt.Fprintln(os.Stderr)
		return string(typed), err
	}
	line, _ := standardInput.ReadString('\n') // The last line needs no end.
	if line = strings.TrimRight(line, "\r\n"); line == "" {
		return "", usagef("no %s. %s", strings.ToLower(prompt), passwordHelp)
	}
	return line, nil
}

func passwordFlag(command *cobra.Command, into *string) {
	command.Long = command.Short + ".\n" + passwordHelp
	command.Flags().StringVar(into, "password", "", "the password; other users of this machine can see a flag")
}

func loginCommand() *cobra.Command {
	var password string
	command := clientCommand(&cobra.Command{Use: "login ALIAS", Short: "Log in, and print a token to use as HOPRING_KEY", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, r *remote, args []string) (err error) {
			if password, err = askPassword(password, "Password"); err != nil {
				return err
			}
			session, err := r.LogIn(ctx, args[0], password)
			if err != nil {
				return err
			}
			return r.print(session, func() { fmt.Println(session.Token) })
		})
	passwordFlag(command, &password)
	return command
}

var userHeading = []any{"ALIAS", "ROLE", "DISABLED", "PASSWORD", "CREATED"}

func userRow(u client.User) []any {
	return []any{u.Alias, u.Role, u.Disabled, u.HasPassword, showTime(&u.CreatedAt)}
}

func (r *remote) printUser(u *client.User, err error) error {
	if err != nil {
		return err
	}
	return r.print(u, func() { printTable([][]any{userHeading, userRow(*u)}) })
}

func usersCommand() *cobra.Command {
	patch := func(use, short string, args int, patch func(args []string) client.PatchUser) *cobra.Command {
		return clientCommand(&cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(args)},
			func(ctx context.Context, r *remote, args []string) error {
				return r.printUser(r.UpdateUser(ctx, args[0], patch(args)))
			})
	}
	return group("users", "Manage users", createUserCommand(), passwordCommand(),
		clientCommand(&cobra.Command{Use: "list", Short: "List the users"},
			func(ctx context.Context, r *remote, _ []string) error {
				return printAll(r, r.Users(ctx), 0, userHeading, userRow)
			}),
		clientCommand(&cobra.Command{Use: "me", Short: "Show whom the key speaks for"},
			func(ctx context.Context, r *remote, _ []string) error { return r.printUser(r.Me(ctx)) }),
		patch("role ALIAS user|editor|admin", "Change a user's role", 2, func(args []string) client.PatchUser { return client.PatchUser{Role: args[1]} }),
		patch("disable ALIAS", "Stop a user's sessions and keys; their links go on", 1, func([]string) client.PatchUser { return client.PatchUser{Disabled: new(true)} }),
		patch("enable ALIAS", "Let a disabled user in again", 1, func([]string) client.PatchUser { return client.PatchUser{Disabled: new(false)} }),
	)
}

func createUserCommand() *cobra.Command {
	var request client.CreateUser
	var keysOnly bool
	command := clientCommand(&cobra.Command{Use: "create ALIAS", Short: "Create a user", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, r *remote, args []string) (err error) {
			if request.Alias = args[0]; keysOnly {
				request.Password = ""
			} else if request.Password, err = askPassword(request.Password, "Password"); err != nil {
				return err
			}
			return r.printUser(r.CreateUser(ctx, request))
		})
	passwordFlag(command, &request.Password)
	command.Flags().StringVar(&request.Role, "role", "", "user (the default), editor or admin")
	command.Flags().BoolVar(&keysOnly, "no-password", false, "a user who has only API keys")
	return command
}

func passwordCommand() *cobra.Command {
	var password, current string
	command := clientCommand(&cobra.Command{Use: "password [ALIAS]", Short: "Change your password, or for an admin anyone's, and end older sessions", Args: cobra.MaximumNArgs(1)},
		func(ctx context.Context, r *remote, args []string) error {
			me, err := r.Me(ctx)
			if err == nil && me.Role != "admin" {
				current, err = askPassword(current, "Current password")
			}
			if err == nil {
				password, err = askPassword(password, "New password")
			}
			if err != nil {
				return err
			}
			return r.printUser(r.UpdateUser(ctx, append(args, me.Alias)[0], client.PatchUser{Password: &password, CurrentPassword: current}))
		})
	passwordFlag(command, &password)
	command.Flags().StringVar(&current, "current-password", "", "the present password, which is asked for first")
	return command
}
