import { useQueryClient } from "@tanstack/react-query";
import { api, data, guest } from "../api/client";
import { useMe } from "../api/queries";
import { begin } from "../api/session";
import { FormDialog } from "../ui/Dialog";
import { Field, type Values } from "../ui/Form";
import { toast } from "../ui/toast";

export function PasswordDialog({ alias, onClose }: { alias: string; onClose: () => void }) {
  const [me, queries] = [useMe(), useQueryClient()];
  const run = async (body: Values) => {
    await api.PATCH("/api/v1/users/{alias}", { params: { path: { alias } }, body });
    // A new password ends every session, this one too.
    if (alias === me.alias)
      begin(await data(guest.POST("/api/v1/sessions", { body: { alias, password: body.password } })));
    void queries.invalidateQueries({ queryKey: ["users"] });
    toast("The password is changed, and older sessions have ended.");
  };
  return (
    <FormDialog title={`A new password for ${alias}`} verb="Change password" run={run} onClose={onClose}>
      {!me.admin && (
        <Field
          name="current_password"
          label="Current password"
          type="password"
          autoComplete="current-password"
          required
        />
      )}
      <Field
        name="password"
        label="New password"
        type="password"
        autoComplete="new-password"
        hint="8 characters or more."
        required
      />
    </FormDialog>
  );
}
