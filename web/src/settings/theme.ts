import { readStored, writeStored } from "../state/stored";

export const THEMES = { system: "As the system", light: "Light", dark: "Dark" };
export type Theme = keyof typeof THEMES;

export function applyTheme(theme = readStored<Theme>("theme") ?? "system"): void {
  document.documentElement.dataset.theme = theme;
}

export function chooseTheme(theme: Theme): void {
  writeStored("theme", theme);
  applyTheme(theme);
}
