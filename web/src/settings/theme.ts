import { recall, remember } from "../state/stored";

export const THEMES = { system: "As the system", light: "Light", dark: "Dark" };
export type Theme = keyof typeof THEMES;

export function applyTheme(theme = recall<Theme>("theme") ?? "system"): void {
  document.documentElement.dataset.theme = theme;
}

export function chooseTheme(theme: Theme): void {
  remember("theme", theme);
  applyTheme(theme);
}
