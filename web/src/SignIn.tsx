import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { data, guest } from "./api/client";
import { begin } from "./api/session";
import { Button, Choice } from "./ui/Button";
import { Field, Form, type Values } from "./ui/Form";
import { Brand } from "./ui/Page";

/** again is the alias of a user whose session has run out. */
export function SignIn({ again }: { again?: string }) {
  const [way, setWay] = useState<"Password" | "API key">("Password");
  const [joining, setJoining] = useState(false);
  const signup = useQuery({ queryKey: ["signup"], queryFn: () => data(guest.GET("/api/v1/signup")), enabled: !again });
  const enter = useMutation({
    mutationFn: async ({ alias = "", password, key }: Values) => {
      if (joining) await guest.POST("/api/v1/users", { body: { alias: alias.trim(), password } });
      begin(await data(guest.POST("/api/v1/sessions", { body: { alias: alias.trim(), password, key } })));
    },
  });
  return (
    <div className="stack">
      {again ? (
        <p className="muted">Sign in again to go on where you were.</p>
      ) : (
        <>
          <Brand />
          <h1>{joining ? "Create your account" : "Sign in"}</h1>
        </>
      )}
      {!joining && (
        <Choice
          label="Sign in with"
          options={["Password", "API key"]}
          value={way}
          onChange={(next) => {
            setWay(next);
            enter.reset();
          }}
        />
      )}
      <Form action={enter} onValues={enter.mutate}>
        {way === "API key" && !joining ? (
          <Field
            name="key"
            label="API key"
            type="password"
            autoComplete="off"
            required
            hint="The browser keeps a session, and not the key."
          />
        ) : (
          <>
            <Field
              name="alias"
              label="User name"
              autoComplete="username"
              autoCapitalize="none"
              defaultValue={again}
              required
              autoFocus={!again}
            />
            <Field
              name="password"
              label="Password"
              type="password"
              autoComplete={joining ? "new-password" : "current-password"}
              hint={joining ? "8 characters or more." : undefined}
              required
            />
          </>
        )}
        <Button type="submit" kind="primary" busy={enter.isPending}>
          {joining ? "Create account" : "Sign in"}
        </Button>
      </Form>
      {signup.data?.open && (
        <p className="muted center">
          {joining ? "Have an account? " : "New here? "}
          <button
            type="button"
            className="text"
            onClick={() => {
              setJoining(!joining);
              enter.reset();
            }}
          >
            {joining ? "Back to signing in" : "Sign up"}
          </button>
        </p>
      )}
    </div>
  );
}
