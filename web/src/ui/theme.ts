const storageKey = "hopring.theme";
const root = document.documentElement;
root.style.colorScheme = localStorage.getItem(storageKey) ?? "";

/** Switches to the other theme. Switching back follows the system again. */
export function toggleTheme() {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  root.style.colorScheme = root.style.colorScheme === other ? "" : other;
  localStorage.setItem(storageKey, root.style.colorScheme);
}
