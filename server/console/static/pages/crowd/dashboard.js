// The crowd dashboard: every area now, and one area's day beside the same day a week before.

import { all, get, url } from "../../core/api.js";
import { TIME_ZONE, clock, iso, localInput, midnight, shortDate } from "../../core/format.js";
import { useEvery } from "../../core/pulse.js";
import { useLoad } from "../../core/requests.js";
import { link, refine } from "../../core/router.js";
import { cameraName, cameras, may, rules } from "../../core/site.js";
import { html } from "../../core/ui.js";
import { Button } from "../../parts/buttons.js";
import { Chart } from "../../parts/chart.js";
import { Opener } from "../../parts/dialogs.js";
import { Input } from "../../parts/forms.js";
import { Card, Heading, NoCameras } from "../../parts/layout.js";
import { Empty, Loaded, Notice } from "../../parts/notices.js";
import { AreaDialog, AreaRemover, CorrectionDialog } from "./area-form.js";
import { DayTotals, Occupancy, OccupancyChart, incompleteIn, lastWeekLine } from "./figures.js";
import { HeatMap } from "./heat-map.js";

const dateText = (time) => localInput(time).slice(0, 10);
const rangeOf = (day) => ({ start: iso(day), end: iso(midnight(1, day)), time_zone: TIME_ZONE });

function dayOf(query) {
  const given = new Date(`${query.day}T00:00`);
  return Number.isNaN(+given) ? midnight() : given;
}

function DayChoice({ day }) {
  const show = (time) => refine({ day: +time === +midnight() ? null : dateText(time) });
  return html`
    <div class="row unbroken">
      <${Button} icon="back" label="The day before" onClick=${() => show(midnight(-1, day))} />
      <${Input}
        bare
        type="date"
        label="Day"
        max=${dateText(Date.now())}
        value=${dateText(day)}
        onChange=${(text) => text >= "2000" && refine({ day: text })}
      />
      <${Button}
        icon="forward"
        label="The day after"
        disabled=${day >= midnight()}
        onClick=${() => show(midnight(1, day))}
      />
    </div>
  `;
}

function WhyIncomplete({ area }) {
  const gap = area.gaps.at(-1);
  return (
    !area.complete &&
    html`
      <${Notice} tone="warn">
        ${gap && `“${cameraName(gap.camera)}” was not watching from ${shortDate(gap.start)}, ${clock(gap.start)}. `} The
        count stays incomplete until every camera is back and the count is reset or corrected.
      <//>
    `
  );
}

function AreaDay({ area, day, reload }) {
  const history = (start, refresh) =>
    useLoad((options) => get(`areas/${area.id}/history`, rangeOf(start), options), [area.id, start], { refresh });
  const shown = history(day, [area.count, area.since, area.complete, useEvery(30)]);
  const { data: lastWeek } = history(midnight(-7, day));
  const lines = rules.get().filter((rule) => area.lines.some((line) => line.rule === rule.id));
  const charts = (data) => html`
    <${Card} title="Occupancy">
      <${DayTotals} history=${data} lastWeek=${lastWeek} />
      <${OccupancyChart} area=${area} history=${data} lastWeek=${lastWeek} />
    <//>
    <${Card} title="In and out by hour">
      <${Chart}
        label="In and out by hour"
        starts=${data.starts}
        incomplete=${incompleteIn(data)}
        height=${150}
        bars=${[
          { name: "In", tone: "first", values: data.entered },
          { name: "Out", tone: "second", values: data.left },
        ]}
        lines=${lastWeekLine(lastWeek, "In, a week before", "entered")}
      />
    <//>
  `;
  const opener = (text, dialog) => html`
    <${Opener}
      dialog=${(close) => html`
        <${dialog} area=${area} onSaved=${reload} onClose=${close} />
      `}
    >
      ${text}
    <//>
  `;
  return html`
    <div class="row">
      <h2 class="grow clipped">${area.name}</h2>
      <${DayChoice} day=${day} />
      ${
        may("operator") &&
        html`
          ${opener("Correct the count", CorrectionDialog)} ${opener("Edit", AreaDialog)}
          ${
            lines.length > 0 &&
            html`
              <${Button}
                icon="download"
                label="Export this day’s counts"
                download=""
                href=${url("export/counts", { rule: lines.map((rule) => rule.id), ...rangeOf(day) })}
              />
            `
          }
          <${AreaRemover} area=${area} onRemoved=${reload} />
        `
      }
    </div>
    <${WhyIncomplete} area=${area} />
    <div class="halves">
      <div class="stack"><${Loaded} from=${shown}>${charts}<//></div>
      <${HeatMap} key=${area.id} usual=${lines[0]?.camera} range=${rangeOf(day)} />
    </div>
  `;
}

export function Crowd({ query }) {
  const areas = useLoad((options) => all("areas", options), [], { refresh: useEvery(3) });
  if (!cameras.get().length)
    return html`
      <${NoCameras} />
    `;
  const day = dayOf(query);
  const adder = (kind) =>
    may("operator") &&
    html`
      <${Opener}
        kind=${kind}
        icon="add"
        dialog=${(close) => html`
          <${AreaDialog} onSaved=${areas.reload} onClose=${close} />
        `}
      >
        Add an area
      <//>
    `;
  const none = html`
    <div class="halves">
      <${Card}>
        <${Empty}
          icon="crowd"
          title="No areas yet"
          text="An area is a room or a yard with a line across each way in. Watchline then counts who is inside."
        >
          ${adder("primary")}
        <//>
      <//>
      <${HeatMap} range=${rangeOf(day)} />
    </div>
  `;
  function content(items) {
    if (!items.length) return none;
    const chosen = items.find((area) => String(area.id) === query.area) ?? items[0];
    return html`
      <nav class="areas" aria-label="Areas">
        ${items.map(
          (area) => html`
            <a
              key=${area.id}
              class="card"
              href=${link("crowd", { ...query, area: area.id })}
              aria-current=${area === chosen ? "true" : null}
            >
              <${Occupancy} area=${area} />
            </a>
          `,
        )}
      </nav>
      <${AreaDay} area=${chosen} day=${day} reload=${areas.reload} />
    `;
  }
  return html`
    <${Heading} title="Crowd">
      ${
        areas.data?.length === 0 &&
        html`
          <${DayChoice} day=${day} />
        `
      }
      ${
        areas.data?.length > 0 &&
        html`
          ${
            may("admin") &&
            html`
              <${Button} icon="screen" href=${link("settings/displays")}>Wall display<//>
            `
          }
          ${adder()}
        `
      }
    <//>
    <div class="stack"><${Loaded} from=${areas}>${content}<//></div>
  `;
}
