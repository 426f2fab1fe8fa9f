import { useMutation, useQuery } from "@tanstack/react-query";
import { Megaphone, Plus } from "lucide-react";
import { useState } from "react";
import { Route, Switch } from "wouter";
import { api, data } from "../api/client";
import { useMe } from "../api/queries";
import { Button } from "../ui/Button";
import { Field, Form } from "../ui/Form";
import { sentence } from "../ui/format";
import { Badge, Card, Page } from "../ui/Page";
import { Empty, Loaded } from "../ui/states";
import { ClicksPage } from "./ClicksPage";
import { EditorPage } from "./EditorPage";
import { EnvironmentCard } from "./EnvironmentCard";
import { EnvironmentDialog } from "./EnvironmentDialog";
import { HistoryPage } from "./HistoryPage";

export default function VanityPage() {
  return (
    <Switch>
      <Route path="/vanity/:name/edit">{({ name }) => <EditorPage name={name} />}</Route>
      <Route path="/vanity/:name/history">{({ name }) => <HistoryPage name={name} />}</Route>
      <Route path="/vanity/:name/clicks">{({ name }) => <ClicksPage name={name} />}</Route>
      <Route component={Environments} />
    </Switch>
  );
}

function Environments() {
  const me = useMe();
  const [adding, setAdding] = useState(false);
  const query = useQuery({
    queryKey: ["vanity", "environments"],
    queryFn: () => data(api.GET("/api/v1/vanity/environments")),
    refetchInterval: 2000,
  });
  return (
    <Page
      title="Vanity URLs"
      about="Edit in one environment, try it, and promote it to the next."
      actions={
        me.admin &&
        me.writes && (
          <Button icon={Plus} onClick={() => setAdding(true)}>
            New environment
          </Button>
        )
      }
    >
      <Loaded query={query}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={Megaphone} title="No environments yet">
              {me.admin ? "Make one to try changes in, and one for production." : "Ask an admin to set them up."}
            </Empty>
          ) : (
            <>
              <div className="columns">
                {items.map((e) => (
                  <EnvironmentCard key={e.name} environment={e} all={items} />
                ))}
              </div>
              <Tester example={`join.${items.at(-1)?.domain ?? ""}/CODE/share`} />
            </>
          )
        }
      </Loaded>
      {adding && <EnvironmentDialog onClose={() => setAdding(false)} />}
    </Page>
  );
}

function Tester({ example }: { example: string }) {
  const test = useMutation({
    mutationFn: (url: string) => data(api.GET("/api/v1/vanity/test", { params: { query: { url } } })),
  });
  const t = test.data;
  return (
    <Card title="Where does this URL go?">
      <Form action={test} onValues={({ url = "" }) => test.mutate(url)}>
        <div className="row top">
          <Field name="url" label="Vanity URL" quiet placeholder={example} inputMode="url" required />
          <Button type="submit" busy={test.isPending}>
            Test
          </Button>
        </div>
      </Form>
      <div role="status" className="collapsing">
        {t && (
          <div className="notice stack close wrap">
            <div>
              <Badge tone={t.status === 302 ? "good" : "bad"}>{t.status || "Not a vanity URL"}</Badge>{" "}
              <code>{t.location}</code>
            </div>
            {t.variants.map((v) => (
              <div key={v.name}>
                {v.name}, weight {v.weight}: <code>{v.to}</code>
              </div>
            ))}
            <p className="muted">{sentence(t.reason)}.</p>
          </div>
        )}
      </div>
    </Card>
  );
}
