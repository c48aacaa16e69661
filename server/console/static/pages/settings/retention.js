// How long things are kept, and the room that they take.

import { get, patch } from "../../core/api.js";
import { bytes } from "../../core/format.js";
import { useLoad } from "../../core/requests.js";
import { html, useState } from "../../core/ui.js";
import { Check, Form, NumberInput, useFields } from "../../parts/forms.js";
import { Card, Facts } from "../../parts/layout.js";
import { Loaded, Notice, toast } from "../../parts/notices.js";

const KEPT = [
  ["tracks_days", "Tracks", "What Search and heat maps go by."],
  ["events_days", "Alarms, events"],
  ["counts_days", "Counts"],
  ["media_days", "Snapshots and clips"],
  ["audit_days", "The audit log"],
];

function RetentionForm({ saved, reload }) {
  const names = [...KEPT.map(([name]) => name), "min_free_gb"];
  const { values, field } = useFields(Object.fromEntries(names.map((name) => [name, saved[name]])));
  const [sure, setSure] = useState(false);
  const shorter = KEPT.some(([name]) => (values[name] ?? Infinity) < (saved[name] ?? Infinity));
  async function save() {
    await patch("retention", values);
    await reload();
    setSure(false);
    toast("Retention saved");
  }
  return html`
    <${Form} submit="Save" ready=${sure || !shorter} onSubmit=${save}>
      <div class="pair">
        ${KEPT.map(
          ([name, label, hint]) => html`
            <${NumberInput}
              label=${`${label} (days)`}
              hint=${hint}
              min="1"
              step="1"
              placeholder="For ever"
              ...${field(name)}
            />
          `,
        )}
      </div>
      <${NumberInput}
        label="Keep free on the disk (GB)"
        hint="Below this, the oldest pictures and clips go first."
        required
        min="0"
        ...${field("min_free_gb")}
      />
      ${
        shorter &&
        html`
          <${Notice} tone="warn">
            <${Check} label="Delete whatever is older than this, now and for good" value=${sure} onChange=${setSure} />
          <//>
        `
      }
    <//>
  `;
}

export function Retention() {
  const retention = useLoad((options) => get("retention", {}, options), []);
  const cards = ({ usage, ...saved }) => html`
    <div class="halves">
      <${Card} title="Retention" text="Older things are deleted. An empty field keeps them for ever.">
        <${RetentionForm} saved=${saved} reload=${retention.reload} />
      <//>
      <${Card} title="On the disk">
        <${Facts}
          facts=${[
            ["Database", bytes(usage.database_bytes)],
            ["Pictures and clips", bytes(usage.media_bytes)],
            ["Free", bytes(usage.free_bytes)],
          ]}
        />
      <//>
    </div>
  `;
  return html`
    <${Loaded} from=${retention}>${cards}<//>
  `;
}
