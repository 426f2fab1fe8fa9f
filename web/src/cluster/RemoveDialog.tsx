import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, data } from "../api/client";
import { FormDialog } from "../ui/Dialog";
import { Tick } from "../ui/Form";
import { count, sentence } from "../ui/format";
import { Loading } from "../ui/states";
import { toast } from "../ui/toast";

export function RemoveDialog({ name, onClose }: { name: string; onClose: () => void }) {
  const [force, setForce] = useState(false);
  const remove = (query: { force: boolean; dry_run?: boolean }) =>
    data(api.DELETE("/api/v1/cluster/nodes/{name}", { params: { path: { name }, query } }));
  const plan = useQuery({
    queryKey: ["removal", name],
    queryFn: () => remove({ force: true, dry_run: true }),
    gcTime: 0,
  });
  const thin = (plan.data?.copies ?? 3) < 3;
  const takers = [...new Set(plan.data?.moves.map((move) => move.to).filter(Boolean))];
  return (
    <FormDialog
      title={`Remove ${name}?`}
      verb="Remove"
      danger
      ready={plan.isSuccess && (force || !thin)}
      onClose={onClose}
      run={() => remove({ force }).then(() => toast(`${name} is being removed.`))}
    >
      {plan.isPending && <Loading />}
      {plan.error && (
        <p role="alert" className="notice bad">
          {sentence(plan.error.message)}
        </p>
      )}
      {plan.data && (
        <p>
          {takers.length
            ? `${count(plan.data.moves.length, "shard")} will move to ${takers.join(", ")}.`
            : "No shard has to be copied."}{" "}
          To come back, the node must join with an empty folder.
        </p>
      )}
      {thin && (
        <div className="notice warn stack close">
          <p>
            Each shard will have {plan.data?.copies} of 3 copies, so any further failure stops writes. Add a node first
            if you can.
          </p>
          <Tick label="Remove it all the same" checked={force} onChange={(event) => setForce(event.target.checked)} />
        </div>
      )}
    </FormDialog>
  );
}
