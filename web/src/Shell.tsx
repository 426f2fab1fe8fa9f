import { LockKeyhole, LogOut, Menu, SunMoon, X } from "lucide-react";
import { Fragment, type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";
import { PasswordDialog } from "./admin/PasswordDialog";
import { useMe } from "./api/queries";
import { signOut } from "./api/session";
import { destinations } from "./destinations";
import { IconButton } from "./ui/Button";
import { Brand } from "./ui/Page";
import { toggleTheme } from "./ui/theme";

export function Shell({ children }: { children: ReactNode }) {
  const me = useMe();
  const [location] = useLocation();
  const [open, setOpen] = useState(false);
  const [changing, setChanging] = useState(false);
  const shown = destinations.filter((d) => !d.needs || me[d.needs]);
  return (
    <div className="shell">
      <a className="skip" href="#main">
        Skip to the page
      </a>
      <header className="side" data-open={open}>
        <div className="row spread">
          <Brand />
          <IconButton
            className="phone-only"
            icon={open ? X : Menu}
            label="Menu"
            aria-expanded={open}
            onClick={() => setOpen(!open)}
          />
        </div>
        <nav aria-label="Pages">
          {shown.map((d, i) => (
            <Fragment key={d.path}>
              {d.section !== (shown[i - 1]?.section ?? "") && <span className="section">{d.section}</span>}
              <Link
                to={d.path}
                aria-current={location.startsWith(d.path) ? "page" : undefined}
                onClick={() => setOpen(false)}
              >
                <d.icon aria-hidden />
                {d.name}
              </Link>
            </Fragment>
          ))}
        </nav>
        <div className="account">
          <div className="grow">
            <div className="strong clip">{me.alias}</div>
            <div className="small muted">{me.writes ? me.role : "read-only"}</div>
          </div>
          <IconButton icon={SunMoon} label="Switch between light and dark" onClick={toggleTheme} />
          {me.writes && (
            <IconButton icon={LockKeyhole} label="Change your password" onClick={() => setChanging(true)} />
          )}
          <IconButton icon={LogOut} label="Sign out" onClick={signOut} />
        </div>
      </header>
      <main id="main" tabIndex={-1}>
        {children}
      </main>
      {changing && <PasswordDialog alias={me.alias} onClose={() => setChanging(false)} />}
    </div>
  );
}
