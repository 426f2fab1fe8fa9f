import {
  BookOpen,
  ChartColumn,
  Globe,
  KeyRound,
  Link2,
  type LucideIcon,
  Megaphone,
  Server,
  Settings,
  ShieldBan,
  Users,
} from "lucide-react";
import { type ComponentType, lazy } from "react";

/** An entry of the menu. Every page but the first is loaded when it is asked for. */
export interface Destination {
  path: string;
  name: string;
  icon: LucideIcon;
  section: string;
  needs?: "editor" | "admin";
  page?: ComponentType;
}

// prettier-ignore
export const destinations: Destination[] = [
  { path: "/links", name: "Links", icon: Link2, section: "" },
  { path: "/stats", name: "Stats", icon: ChartColumn, section: "", page: lazy(() => import("./stats/OverviewPage")) },
  { path: "/vanity", name: "Vanity", icon: Megaphone, section: "", needs: "editor", page: lazy(() => import("./vanity/VanityPage")) },
  { path: "/cluster", name: "Cluster", icon: Server, section: "Administration", needs: "admin", page: lazy(() => import("./cluster/ClusterPage")) },
  { path: "/users", name: "Users", icon: Users, section: "Administration", needs: "admin", page: lazy(() => import("./admin/UsersPage")) },
  { path: "/domains", name: "Domains", icon: Globe, section: "Administration", needs: "admin", page: lazy(() => import("./admin/DomainsPage")) },
  { path: "/blocklist", name: "Blocklist", icon: ShieldBan, section: "Administration", needs: "admin", page: lazy(() => import("./admin/BlocklistPage")) },
  { path: "/settings", name: "Settings", icon: Settings, section: "Administration", needs: "admin", page: lazy(() => import("./admin/SettingsPage")) },
  { path: "/keys", name: "API keys", icon: KeyRound, section: "Developers", page: lazy(() => import("./admin/KeysPage")) },
  { path: "/reference", name: "API reference", icon: BookOpen, section: "Developers", page: lazy(() => import("./admin/ReferencePage")) },
];
