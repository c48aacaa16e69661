// Line icons on a grid of 24.

import { html } from "../core/ui.js";

const circle = (x, y, radius) =>
  `M${x - radius} ${y}a${radius} ${radius} 0 1 0 ${2 * radius} 0a${radius} ${radius} 0 1 0 ${-2 * radius} 0`;
const SPEAKER = "M4 9.5h3.5L12 5.5v13l-4.5-4H4z";

const PATHS = {
  live: "M3.5 5h7v6h-7zM13.5 5h7v6h-7zM3.5 14h7v6h-7zM13.5 14h7v6h-7z",
  alarms: "M4.5 17.5h15L17.5 14.5V10a5.5 5.5 0 0 0-11 0v4.5zM10 20.5h4",
  search: `${circle(10.5, 10.5, 6.5)}M15.5 15.5l5 5`,
  crowd: "M4 4v16h16M8.5 16v-4M13 16V7M17.5 16v-6",
  draw: "M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5",
  cameras: "M3 7h12.5v10.5H3zM15.5 11L21 8v8.5l-5.5-3",
  settings: `M4 7h8M17 7h3M4 17h3M12 17h8${circle(14.5, 7, 2.5)}${circle(9.5, 17, 2.5)}`,
  person: `${circle(12, 8, 3.5)}M5 20a7 6 0 0 1 14 0`,
  vehicle: "M3.5 16.5v-4l2.5-6h12l2.5 6v4zM3.5 12.5h17M7 16.5v2.5M17 16.5v2.5",
  sound: `${SPEAKER}M15.5 9a4 4 0 0 1 0 6M18 6.5a7.5 7.5 0 0 1 0 11`,
  muted: `${SPEAKER}M16 9.5l5 5M21 9.5l-5 5`,
  add: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  check: "M5 12.5l4.5 4.5L19 7.5",
  back: "M14.5 6l-6 6 6 6",
  forward: "M9.5 6l6 6-6 6",
  remove: "M4.5 7h15M9.5 7V4.5h5V7M6.5 7l1 13h9l1-13",
  download: "M12 4v11M7.5 10.5L12 15l4.5-4.5M5 19.5h14",
  warning: "M12 4l9 15.5H3zM12 10v4.5M12 17v.1",
  info: `${circle(12, 12, 8.5)}M12 11v5.5M12 7.8v.1`,
  line: `M7 17L17 7${circle(5.5, 18.5, 2)}${circle(18.5, 5.5, 2)}`,
  zone: "M5 8l10-4 5 9-6 7-10-3z",
  play: "M8 5l11 7-11 7z",
  screen: "M3.5 5h17v11h-17zM8.5 20h7M12 16v4",
  send: "M20.5 3.5l-17 7 7 3 3 7zM10.5 13.5l10-10",
  picture: "M3.5 5h17v14h-17zM3.5 16l5-5 5 5 2.5-2.5 4.5 4",
};

export const Icon = ({ name }) => html`
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name] ?? PATHS.picture} /></svg>
`;

export const Brand = () => html`
  <span class="brand">
    <img src=${new URL("../icon.svg", import.meta.url).href} alt="" />
    Watchline
  </span>
`;
