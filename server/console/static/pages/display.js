// The wall display: the numbers of some areas, large, with no video and nothing to press.

import { get } from "../core/api.js";
import { TIME_ZONE, shortClock } from "../core/format.js";
import { heartbeat, lostSince } from "../core/pulse.js";
import { classes, html, useEffect, useState } from "../core/ui.js";
import { Badge, Empty, Spinner } from "../parts/notices.js";
import { DayTotals, Occupancy, OccupancyChart } from "./crowd/figures.js";

export function Display({ secret }) {
  const [{ shown, refused, time }, setState] = useState({});
  const lost = lostSince.use();
  useEffect(
    () =>
      heartbeat(2, async (options) => {
        const headers = { Authorization: `Bearer ${encodeURIComponent(secret)}` };
        try {
          setState({
            shown: await get("display", { time_zone: TIME_ZONE }, { ...options, headers }),
            time: Date.now(),
          });
        } catch (error) {
          if (error.status !== 401) throw error;
          setState({ refused: true });
        }
      }),
    [],
  );
  useEffect(() => {
    document.title = `${shown?.name ?? "Display"} · Watchline`;
  }, [shown?.name]);

  if (refused)
    return html`
      <main><${Empty} icon="screen" title="This link no longer works" text="Ask an admin for a new one." /></main>
    `;
  if (!shown)
    return html`
      <${Spinner} />
    `;
  return html`
    <main class=${classes("display", lost && "stale")}>
      <header class="row">
        <h1 class="grow">${shown.name}</h1>
        ${
          shown.simulated_until &&
          html`
            <${Badge} tone="info">Simulated past<//>
          `
        }
        <time>${shortClock(time)}</time>
      </header>
      <div class="panels">
        ${shown.areas.map(
          (area) => html`
            <section key=${area.id} class="card stack">
              <${Occupancy} area=${area} />
              <${DayTotals} history=${area.today} />
              <${OccupancyChart} area=${area} history=${area.today} height=${Math.max(140, innerHeight / 5)} />
            </section>
          `,
        )}
        ${
          !shown.areas.length &&
          html`
            <${Empty} icon="crowd" title="No areas" text="This display’s areas were removed." />
          `
        }
      </div>
    </main>
  `;
}
