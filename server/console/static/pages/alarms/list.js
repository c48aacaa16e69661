// The list of alarms, with its filters, beside the chosen one.

import { get, post, url } from "../../core/api.js";
import { TIME_ZONE, counted, day } from "../../core/format.js";
import { useNewest } from "../../core/requests.js";
import { go, link, refine } from "../../core/router.js";
import { alarms, cameras, choicesOf, may, refreshAlarms, ruleChoices, rules } from "../../core/site.js";
import { clamp, classes, html, useEffect } from "../../core/ui.js";
import { Button, Older } from "../../parts/buttons.js";
import { Select } from "../../parts/forms.js";
import { Heading } from "../../parts/layout.js";
import { Empty, Loaded, toast } from "../../parts/notices.js";
import { Period, rangeOf } from "../../parts/period.js";
import { PRIORITY_CHOICES } from "../../parts/rule-types.js";
import { AlarmDetail } from "./detail.js";
import { AlarmRow, VERDICTS, grouped } from "./rows.js";

const SHOWN = [[null, "Any state"], ["new", "New"], ["open", "Open"], ...VERDICTS];

function filterOf(query) {
  return {
    alarm: true,
    camera: query.camera,
    rule_id: query.rule,
    priority: query.priority,
    status: query.show === "new" ? "open" : query.show,
    acknowledged: query.show === "new" ? false : null,
    ...rangeOf(query, "any"),
  };
}

function Filters({ query }) {
  const ofCamera = rules.get().filter((rule) => rule.alarm && (!query.camera || String(rule.camera) === query.camera));
  const filter = (name, label, choices, also) => html`
    <${Select}
      bare
      label=${label}
      choices=${choices}
      value=${query[name]}
      onChange=${(value) => refine({ [name]: value, ...also })}
    />
  `;
  return html`
    <div class="filters" role="search">
      <${Period} bare query=${query} usual="any" />
      ${filter("show", "State", SHOWN)}
      ${filter("camera", "Camera", [[null, "All cameras"], ...choicesOf(cameras.get())], { rule: null })}
      ${filter("rule", "Rule", [[null, "All rules"], ...(query.camera ? choicesOf(ofCamera) : ruleChoices(ofCamera))])}
      ${filter("priority", "Priority", [[null, "Any priority"], ...PRIORITY_CHOICES])}
    </div>
  `;
}

function NoAlarms({ query }) {
  if (query.show === "new" && Object.keys(query).length === 1) {
    return html`
      <${Empty} icon="check" title="No new alarms"><${Button} href=${link("alarms")}>Show earlier ones<//><//>
    `;
  }
  if (Object.keys(query).length) {
    return html`
      <${Empty} icon="search" title="No alarms match"><${Button} href=${link("alarms")}>Clear the filters<//><//>
    `;
  }
  if (rules.get().some((rule) => rule.alarm)) {
    return html`
      <${Empty} icon="alarms" title="No alarms yet" text="Your rules are watching. Alarms appear here at once." />
    `;
  }
  return html`
    <${Empty} icon="alarms" title="No alarms yet" text="A rule raises them, such as a line that nobody should cross.">
      ${
        may("operator") &&
        html`
          <${Button} kind="primary" href=${link("draw")}>Draw a rule<//>
        `
      }
    <//>
  `;
}

async function acknowledgeAll() {
  const [newest] = (await get("events", { alarm: true, order: "newest", limit: 1 })).items;
  const { changed } = await post("alarms/acknowledge", { up_to: newest.id });
  await refreshAlarms();
  toast(`${counted(changed, "alarm")} acknowledged`);
}

/** J and K step through the list. */
function useStepping(groups, index, query) {
  useEffect(() => {
    function step(event) {
      const move = { j: 1, k: -1 }[event.key];
      if (!move || !groups.length || event.ctrlKey || event.metaKey || event.target.closest("input, select")) return;
      go(`alarms/${groups[clamp(index + move, 0, groups.length - 1)][0].id}`, query, { replace: true });
    }
    addEventListener("keydown", step);
    return () => removeEventListener("keydown", step);
  });
  useEffect(() => {
    document.querySelector(".alarm[aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [index >= 0 && groups[index].at(-1).id]);
}

export function Alarms({ path: [id], query }) {
  const summary = alarms.use();
  const filter = filterOf(query);
  const list = useNewest("events", filter, summary.revision);
  const groups = grouped(list.data?.items ?? []);
  const index = groups.findIndex((group) => group.some((event) => String(event.id) === id));
  useStepping(groups, index, query);

  const rows = () =>
    groups.length
      ? groups
          .map(
            (group, at) => html`
              ${
                day(group[0].time) !== (at && day(groups[at - 1][0].time)) &&
                html`
                  <h2 class="day">${day(group[0].time)}</h2>
                `
              }
              <${AlarmRow}
                key=${group.at(-1).id}
                group=${group}
                current=${at === index}
                href=${link(`alarms/${group[0].id}`, query)}
              />
            `,
          )
          .flat()
      : html`
          <${NoAlarms} query=${query} />
        `;
  return html`
    <div class=${classes("alarms", id && "chosen")}>
      <${Heading}
        title="Alarms"
        beside=${html`
          <span class="soft">${summary.open >= 1000 ? "999+" : summary.open} open</span>
        `}
      >
        ${
          may("operator") &&
          html`
            ${
              summary.untaken > 0 &&
              html`
                <${Button} icon="check" onClick=${acknowledgeAll}>Acknowledge all<//>
              `
            }
            <${Button} icon="download" href=${url("export/events", { ...filter, time_zone: TIME_ZONE })} download="">
              Export
            <//>
          `
        }
      <//>
      <${Filters} query=${query} />
      <section class="card flush list" aria-label="Alarms">
        <${Loaded} from=${list}>${rows}<//>
        <${Older} list=${list} />
      </section>
      <section class="card detail" aria-label="The chosen alarm">
        ${
          id
            ? html`
                <${AlarmDetail} key=${id} id=${id} repeats=${groups[index]} query=${query} />
              `
            : html`
                <${Empty}
                  icon="picture"
                  title="Choose an alarm"
                  text="Its snapshot, clip and track appear here. The keys J and K step through the list."
                />
              `
        }
      </section>
    </div>
  `;
}
