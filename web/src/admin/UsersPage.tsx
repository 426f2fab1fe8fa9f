import { useQueryClient } from "@tanstack/react-query";
import { KeyRound, LockKeyhole, Pencil, Plus } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { api, changed, data, type Schema } from "../api/client";
import { useMe, usePages } from "../api/queries";
import { Button, IconButton } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Field, Select, Tick, type Values } from "../ui/Form";
import { date } from "../ui/format";
import { Badge, Page, Table } from "../ui/Page";
import { Loaded } from "../ui/states";
import { More } from "./More";
import { PasswordDialog } from "./PasswordDialog";

type User = Schema["User"];

const roles: [User["role"], string][] = [
  ["user", "User: their own links"],
  ["editor", "Editor: also vanity URLs"],
  ["admin", "Admin: everything"],
];

export default function UsersPage() {
  const [me, [, navigate]] = [useMe(), useLocation()];
  const [editing, setEditing] = useState<{ user?: User }>();
  const [resetting, setResetting] = useState<string>();
  const { query, items } = usePages(["users"], (cursor) =>
    data(api.GET("/api/v1/users", { params: { query: { cursor, limit: 200 } } })),
  );
  return (
    <Page
      title="Users"
      actions={
        me.writes && (
          <Button kind="primary" icon={Plus} onClick={() => setEditing({})}>
            New user
          </Button>
        )
      }
    >
      <Loaded query={query}>
        {() => (
          <div className="card">
            <Table
              columns={["Name", "Role", "Signs in", "Created", ""]}
              rows={items}
              id={(u) => u.alias}
              cells={(u) => [
                <strong>{u.alias}</strong>,
                <Badge tone={u.role === "user" ? undefined : "good"}>{u.role}</Badge>,
                u.disabled ? (
                  <Badge tone="bad">disabled</Badge>
                ) : u.has_password ? (
                  "With a password"
                ) : (
                  "With API keys only"
                ),
                date(u.created_at),
                <span className="row none actions">
                  <IconButton
                    icon={KeyRound}
                    label={`API keys of ${u.alias}`}
                    onClick={() => navigate(`/keys?${new URLSearchParams({ user: u.alias })}`)}
                  />
                  {me.writes && (
                    <IconButton
                      icon={LockKeyhole}
                      label={`Set the password of ${u.alias}`}
                      onClick={() => setResetting(u.alias)}
                    />
                  )}
                  {me.writes && (
                    <IconButton icon={Pencil} label={`Edit ${u.alias}`} onClick={() => setEditing({ user: u })} />
                  )}
                </span>,
              ]}
            />
          </div>
        )}
      </Loaded>
      <More query={query} />
      {editing && <UserDialog user={editing.user} onClose={() => setEditing(undefined)} />}
      {resetting && <PasswordDialog alias={resetting} onClose={() => setResetting(undefined)} />}
    </Page>
  );
}

function UserDialog({ user, onClose }: { user?: User; onClose: () => void }) {
  const queries = useQueryClient();
  const run = async (v: Values) => {
    const role = roles.find(([name]) => name === v.role)?.[0];
    if (user)
      await api.PATCH("/api/v1/users/{alias}", {
        params: { path: { alias: user.alias } },
        body: changed({ role: user.role, disabled: user.disabled }, { role, disabled: !!v.disabled }),
      });
    else await api.POST("/api/v1/users", { body: { alias: v.alias?.trim() ?? "", password: v.password, role } });
    void queries.invalidateQueries();
  };
  return (
    <FormDialog
      title={user ? `Edit ${user.alias}` : "New user"}
      verb={user ? "Save" : "Create"}
      run={run}
      onClose={onClose}
    >
      {!user && <Field name="alias" label="User name" autoComplete="off" autoCapitalize="none" required />}
      {!user && (
        <Field
          name="password"
          label="Password"
          type="password"
          autoComplete="new-password"
          hint="Leave it empty for a user who has only API keys."
        />
      )}
      <Select name="role" label="Role" options={roles} defaultValue={user?.role} />
      {user && (
        <Tick
          name="disabled"
          label="Disabled: cannot sign in or use keys, though their links go on"
          defaultChecked={user.disabled}
        />
      )}
    </FormDialog>
  );
}
