// What surrounds every page of a signed-in user: the navigation, the count of new alarms and the sound.

import { counted, moment, sentence } from "./core/format.js";
import { lostSince } from "./core/pulse.js";
import { link, route } from "./core/router.js";
import { alarms, cameras, follow, groups, may, rules, session } from "./core/site.js";
import { chime, soundAllowed, soundChoice, soundWanted } from "./core/sound.js";
import { html, useEffect, useErrorBoundary, useLayoutEffect, useRef } from "./core/ui.js";
import { Alarms } from "./pages/alarms/list.js";
import { Cameras } from "./pages/cameras/list.js";
import { Crowd } from "./pages/crowd/dashboard.js";
import { Draw } from "./pages/draw/page.js";
import { Live } from "./pages/live.js";
import { Search } from "./pages/search/page.js";
import { Settings } from "./pages/settings/page.js";
import { Button } from "./parts/buttons.js";
import { Brand, Icon } from "./parts/icons.js";
import { Empty, Notice, Spinner } from "./parts/notices.js";

const PAGES = {
  live: { title: "Live", view: Live, role: "viewer" },
  alarms: { title: "Alarms", view: Alarms, role: "viewer" },
  search: { title: "Search", view: Search, role: "viewer" },
  crowd: { title: "Crowd", view: Crowd, role: "viewer" },
  draw: { title: "Draw", view: Draw, role: "operator" },
  cameras: { title: "Cameras", view: Cameras, role: "viewer" },
  settings: { title: "Settings", view: Settings, role: "viewer" },
};

function SoundSwitch({ needed }) {
  soundChoice.use();
  const allowed = soundAllowed.use();
  const wanted = soundWanted();
  // Any click allows sound, so this one needs to do nothing more.
  if (wanted && needed && !allowed)
    return html`
      <${Button} key="allow" icon="muted" kind="warn">Allow sound<//>
    `;
  function toggle() {
    soundChoice.set(!wanted);
    if (!wanted) chime();
  }
  return html`
    <${Button}
      kind="quiet"
      icon=${wanted ? "sound" : "muted"}
      label="Alarm sound"
      aria-pressed=${wanted}
      onClick=${toggle}
    />
  `;
}

function Bar({ current, title }) {
  const { untaken } = alarms.use();
  const { user, simulated_until: simulatedUntil } = session.use();
  const lost = lostSince.use();
  const count = untaken >= 1000 ? "999+" : untaken;
  useEffect(() => {
    document.title = `${lost ? "No connection · " : untaken ? `(${count}) ` : ""}${title} · Watchline`;
  }, [lost, count, title]);

  const entries = Object.entries(PAGES).filter(([, page]) => may(page.role));
  return html`
    <header class="bar">
      <a href=${link("live")} class="home"><${Brand} /></a>
      <nav aria-label="Pages">
        ${entries.map(
          ([name, page]) => html`
            <a href=${link(name)} aria-current=${name === current ? "page" : null}>
              <${Icon} name=${name} />
              ${page.title}
            </a>
          `,
        )}
      </nav>
      <div class="row end">
        ${
          simulatedUntil &&
          html`
            <span
              class="badge info"
              title=${`Everything before this was made up for the demo: ${moment(simulatedUntil)}`}
            >
              Simulated past
            </span>
          `
        }
        <span role="status">
          ${
            untaken > 0 &&
            html`
              <a class="ringing" href=${link("alarms", { show: "new" })} aria-label=${counted(untaken, "new alarm")}>
                <${Icon} name="alarms" />
                ${count}
                <span class="wide-only">new</span>
              </a>
            `
          }
        </span>
        <${SoundSwitch} needed=${untaken > 0} />
        <a class="button quiet wide-only" href=${link("settings/account")}>
          <${Icon} name="person" />
          <span class="clipped">${user.name}</span>
        </a>
      </div>
    </header>
  `;
}

/** A fault in one page must not take the alarm count and the sound with it. */
function Guarded({ children }) {
  const [error] = useErrorBoundary((caught) => console.error(caught));
  if (!error) return children;
  return html`
    <${Empty} icon="warning" title="This page ran into a fault" text=${String(error)}>
      <${Button} onClick=${() => location.reload()}>Reload<//>
    <//>
  `;
}

function DiskWarning() {
  const { warning } = alarms.use();
  return (
    warning &&
    html`
      <div class="site-warning"><${Notice} tone="warn">${sentence(warning)}<//></div>
    `
  );
}

export function Shell() {
  useLayoutEffect(follow, []);
  const { path, query } = route.use();
  const loaded = [cameras.use(), rules.use(), groups.use()].every(Boolean);
  const name = path[0] ?? "live";
  const page = Object.hasOwn(PAGES, name) && may(PAGES[name].role) ? PAGES[name] : null;
  const main = useRef();
  useEffect(() => {
    scrollTo(0, 0);
  }, [path.join("/")]);

  const content = page
    ? html`
        <${page.view} path=${path.slice(1)} query=${query} />
      `
    : html`
        <${Empty} icon="search" title="No such page" text="The address is wrong, or your role cannot open it." />
      `;
  return html`
    <button class="skip" onClick=${() => main.current.focus()}>Skip to the page</button>
    <${Bar} current=${name} title=${page?.title ?? "No such page"} />
    <main ref=${main} tabindex="-1">
      <${DiskWarning} />
      ${
        loaded
          ? html`
              <${Guarded} key=${name}>${content}<//>
            `
          : html`
              <${Spinner} />
            `
      }
    </main>
  `;
}
