// Light, dark, or as the system is set.

import { remembered } from "./ui.js";

export const theme = remembered("theme", "system");

export function chooseTheme(name) {
  theme.set(name);
  document.documentElement.dataset.theme = name;
}

document.documentElement.dataset.theme = theme.get();
