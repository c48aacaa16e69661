// One alarm: its evidence, and what an operator does about it.

import { get, post, remove } from "../../core/api.js";
import { clock, moment, words } from "../../core/format.js";
import { useLoad } from "../../core/requests.js";
import { link } from "../../core/router.js";
import { alarms, cameraById, may, refreshAlarms } from "../../core/site.js";
import { html, useRef, useState } from "../../core/ui.js";
import { Button } from "../../parts/buttons.js";
import { Evidence, factsOf } from "../../parts/evidence.js";
import { Check, Input } from "../../parts/forms.js";
import { Facts } from "../../parts/layout.js";
import { Loaded, Notice } from "../../parts/notices.js";
import { Priority, State, VERDICTS, isNew, titleOf } from "./rows.js";

function HardNegative({ event, act }) {
  const path = `events/${event.id}/hard-negative`;
  if (event.hard_negative) {
    return html`
      <${Notice} tone="good">
        <p>Confirmed: this camera learns that nothing was there.</p>
        ${
          may("admin") &&
          html`
            <${Button} kind="small" onClick=${() => act(remove(path))}>Withdraw<//>
          `
        }
      <//>
    `;
  }
  return html`
    <${Notice}>
      <p>Once an admin confirms that nothing was there, the camera learns to overlook what raised this alarm.</p>
      ${
        may("admin") &&
        html`
          <${Button} kind="small" onClick=${() => act(post(path))}>Confirm and teach the camera<//>
        `
      }
    <//>
  `;
}

function Handling({ event, repeats, act }) {
  const [note, setNote] = useState("");
  const [together, setTogether] = useState(true);
  const events = (together ? repeats : [event]).map((one) => one.id);
  const close = (status) => act(post("alarms/close", { events, status, note: note || undefined }));
  if (event.status !== "open") {
    return html`
      <div class="row"><${Button} onClick=${() => act(post(`events/${event.id}/reopen`))}>Reopen<//></div>
    `;
  }
  return html`
    <div class="row">
      ${
        isNew(event) &&
        html`
          <${Button} kind="primary" icon="check" onClick=${() => act(post("alarms/acknowledge", { events }))}>
            Acknowledge
          <//>
        `
      }
      <div class="grow">
        <${Input} bare label="Note" placeholder="Closing note" maxlength="2000" value=${note} onChange=${setNote} />
      </div>
      <div class="row" role="group" aria-label="Close as">
        <span class="soft">Close as</span>
        ${VERDICTS.map(
          ([status, text]) => html`
            <${Button} onClick=${() => close(status)}>${text}<//>
          `,
        )}
      </div>
    </div>
    ${
      repeats.length > 1 &&
      html`
        <${Check} label=${`Do the same for all ${repeats.length} repeats`} value=${together} onChange=${setTogether} />
      `
    }
  `;
}

function Shown({ event, repeats = [event], query, reload }) {
  const version = event.rule_id !== null && `rules/${event.rule_id}/versions/${event.rule_version}`;
  const rule = useLoad(version && ((options) => get(version, {}, options)), version);
  const act = (request) => request.then(() => Promise.all([refreshAlarms(), reload()]));
  const by = (time, name) => time && `${moment(time)}${name ? `, by ${name}` : ""}`;
  const camera = cameraById(event.camera)
    ? html`
        <a href=${link(`live/${event.camera}`)}>${event.camera_name}</a>
      `
    : event.camera_name;
  const byModel = event.track && event.class !== "unknown";
  const facts = [
    ["Type", words(event.type)],
    ...factsOf(event),
    ["Acknowledged", by(event.acknowledged, event.acknowledged_by)],
    ["Closed", by(event.closed, event.closed_by)],
    ["Note", event.note],
  ];
  return html`
    <div class="stack">
      <header class="row unbroken">
        <${Button} kind="quiet narrow-only" icon="back" label="Back to the list" href=${link("alarms", query)} />
        <div class="grow">
          <h2>${titleOf(event)}</h2>
          <p class="soft">${camera} · ${moment(event.time)}</p>
        </div>
        <${Priority} event=${event} />
        <${State} event=${event} />
      </header>
      ${
        may("operator") &&
        event.alarm &&
        html`
          <${Handling} event=${event} repeats=${repeats} act=${act} />
        `
      }
      ${
        event.status === "nothing_there" &&
        byModel &&
        html`
          <${HardNegative} event=${event} act=${act} />
        `
      }
      <${Evidence} event=${event} rule=${rule.data} />
      ${
        repeats.length > 1 &&
        html`
          <nav class="chips" aria-label="Repeats">
            ${repeats.map(
              (one) => html`
                <a href=${link(`alarms/${one.id}`, query)} aria-current=${one.id === event.id ? "true" : null}>
                  ${clock(one.time)}
                </a>
              `,
            )}
          </nav>
        `
      }
      <${Facts} facts=${facts} />
    </div>
  `;
}

/** `repeats` is its group, if the list beside it holds that. */
export function AlarmDetail({ id, repeats, query }) {
  const path = `events/${encodeURIComponent(id)}`;
  // Once acknowledged, the group leaves a list of new alarms, but it should still be closed as one.
  const group = useRef();
  group.current = repeats ?? group.current;
  const loaded = useLoad((options) => get(path, {}, options), id, { refresh: alarms.use().revision });
  return html`
    <${Loaded} from=${loaded}>
      ${(event) => html`
        <${Shown} event=${event} repeats=${group.current} query=${query} reload=${loaded.reload} />
      `}
    <//>
  `;
}
