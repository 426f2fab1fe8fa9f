import { QueryClientProvider, useQuery } from "@tanstack/react-query";
import { Compass, Lock } from "lucide-react";
import { lazy, Suspense, useEffect, useState } from "react";
import { Redirect, Route, Router, Switch, useLocation } from "wouter";
import { useSearch } from "wouter/use-browser-location";
import { api, data } from "./api/client";
import { Me, newQueryClient, useMe } from "./api/queries";
import { signOut, useSession } from "./api/session";
import { type Destination, destinations } from "./destinations";
import { LinksPage } from "./links/LinksPage";
import { Shell } from "./Shell";
import { SignIn } from "./SignIn";
import { Dialog } from "./ui/Dialog";
import { Page } from "./ui/Page";
import { Boundary, Empty, Loaded, Loading } from "./ui/states";
import { Toasts } from "./ui/toast";

const LinkPage = lazy(() => import("./links/LinkPage"));

/** wouter decodes the query once before it parses it, which would turn a typed %20 into a space. */
const useEscapedSearch = () => useSearch().replaceAll("%", "%25");

export function App() {
  const session = useSession();
  return (
    <Router base="/-/console" searchHook={useEscapedSearch}>
      {/* Nothing that one user has loaded outlives them. */}
      <Queries key={session?.alias}>
        {session ? (
          <SignedIn token={session.token} />
        ) : (
          <main className="gate">
            <title>Sign in · Hopring</title>
            <div className="card padded">
              <SignIn />
            </div>
          </main>
        )}
        {session && !session.token && (
          <Dialog title="Your session has ended" onClose={signOut} gate>
            <SignIn again={session.alias} />
          </Dialog>
        )}
      </Queries>
      <Toasts />
    </Router>
  );
}

function Queries({ children }: { children: React.ReactNode }) {
  const [client] = useState(newQueryClient);
  return <QueryClientProvider client={client}>{children}</QueryClientProvider>;
}

function SignedIn({ token }: { token: string | null }) {
  const me = useQuery({ queryKey: ["me"], queryFn: () => data(api.GET("/api/v1/me")) });
  const [location] = useLocation();
  // The same user may come back with a key that can do more, or less.
  const { refetch } = me;
  useEffect(() => {
    if (token) void refetch({ cancelRefetch: false });
  }, [token, refetch]);
  return (
    <Loaded query={me}>
      {(user) => (
        <Me value={user}>
          <Shell>
            <Boundary key={location}>
              <Suspense fallback={<Loading />}>
                <Switch>
                  <Route path="/">
                    <Redirect to="/links" replace />
                  </Route>
                  <Route path="/links" component={LinksPage} />
                  <Route path="/links/detail" component={LinkPage} />
                  {destinations.map((d) => (
                    <Route key={d.path} path={`${d.path}/*?`}>
                      <Guarded destination={d} />
                    </Route>
                  ))}
                  <Route>
                    <Missing />
                  </Route>
                </Switch>
              </Suspense>
            </Boundary>
          </Shell>
        </Me>
      )}
    </Loaded>
  );
}

function Guarded({ destination: d }: { destination: Destination }) {
  const me = useMe();
  if (!d.needs || me[d.needs]) return d.page ? <d.page /> : <Missing />;
  return (
    <Page title={d.name}>
      <Empty icon={Lock} title={`This page is for ${d.needs}s`}>
        An admin can change your role.
      </Empty>
    </Page>
  );
}

function Missing() {
  return (
    <Page title="Not found">
      <Empty icon={Compass} title="There is no such page">
        Pick one from the menu.
      </Empty>
    </Page>
  );
}
