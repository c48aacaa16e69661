// Changes to many cameras at once: a CSV list, a site file, or one camera's settings. Each is shown before it is made.

import { post, url } from "../../core/api.js";
import { counted, sentence, words } from "../../core/format.js";
import { useLoad } from "../../core/requests.js";
import { go } from "../../core/router.js";
import { cameras, choicesOf, groups, refreshSite } from "../../core/site.js";
import { html, useState } from "../../core/ui.js";
import { Button } from "../../parts/buttons.js";
import { FormDialog } from "../../parts/dialogs.js";
import { Chips, Form, useFields } from "../../parts/forms.js";
import { Card, Table } from "../../parts/layout.js";
import { Badge, Empty, Loaded, Notice, toast } from "../../parts/notices.js";

const TONES = { add: "good", change: "info", remove: "bad" };
const COLUMNS = [
  [
    "Would",
    ({ action }) => html`
      <${Badge} tone=${TONES[action]}>${words(action)}<//>
    `,
  ],
  [
    "What",
    ({ kind, name }) => html`
      ${`${words(kind)} `}
      <b>${name}</b>
    `,
  ],
  ["Details", ({ detail }) => detail],
];
const COPIED = ["analysis", "evidence", "rules", "ignore_areas", "privacy_masks"].map((name) => [name, words(name)]);

const changesOf = (plan) => plan.changes.filter(({ action }) => action !== "keep");
const isWorthApplying = (dryRun) => Boolean(dryRun.data?.ok && !dryRun.stale && changesOf(dryRun.data).length);
const problemText = ({ where, detail }) => sentence(where ? `${where}: ${detail}` : detail);

function Plan({ plan }) {
  if (!plan.ok) {
    return html`
      <${Notice} tone="bad">
        <b>Nothing can be changed until this is put right:</b>
        <ul>
          ${plan.problems.map(
            (problem) => html`
              <li>${problemText(problem)}</li>
            `,
          )}
        </ul>
      <//>
    `;
  }
  const changes = changesOf(plan);
  if (!changes.length)
    return html`
      <${Notice} tone="good">Everything is like that already.<//>
    `;
  return html`
    <${Notice}>Dry run: ${counted(changes.length, "change")}. Nothing is changed yet.<//>
    <div class="scrolling"><${Table} columns=${COLUMNS} rows=${changes} /></div>
  `;
}

async function applied(request) {
  const plan = await request;
  if (!plan.applied) throw new Error(plan.problems.map(problemText).join(" "));
  await refreshSite();
  toast(`${counted(changesOf(plan).length, "change")} made`);
}

function FromFile({ path, accept, label, children }) {
  const [chosen, setChosen] = useState(null);
  const send = (dryRun, options) => post(path, chosen.content, { query: { dry_run: dryRun }, ...options });
  const dryRun = useLoad(chosen && ((options) => send(true, options)), chosen?.time);
  async function choose({ target }) {
    const [file] = target.files;
    // A copy, so that what is applied is what was shown, even if the file is edited meanwhile.
    setChosen({ name: file.name, content: new Blob([await file.arrayBuffer()]), time: Date.now() });
    // Otherwise the same file could not be chosen again once it is corrected.
    target.value = "";
  }
  return html`
    <div class="halves">
      <${Card}>
        ${children}
        <div class="row">
          <label class="button primary">
            ${label}
            <input type="file" class="unseen" accept=${accept} onChange=${choose} />
          </label>
        </div>
      <//>
      <${Card} title=${chosen?.name}>
        ${
          chosen
            ? html`
                <${Form}
                  submit="Apply"
                  ready=${isWorthApplying(dryRun)}
                  onSubmit=${() => applied(send(false)).then(() => go("cameras"))}
                >
                  <${Loaded} from=${dryRun}>
                    ${(plan) => html`
                      <${Plan} plan=${plan} />
                    `}
                  <//>
                <//>
              `
            : html`
                <${Empty} icon="check" title="A dry run comes first" text="You see every change before it is made." />
              `
        }
      <//>
    </div>
  `;
}

export const FromCsv = () => html`
  <${FromFile} path="cameras/import" accept=".csv,.tsv,.txt" label="Choose a CSV file">
    <p>A row for each camera. Only name and url are needed. A main_url gives sharper clips.</p>
    <pre>
${"name,url,username,password,group\nGate,rtsp://192.0.2.10/sub,viewer,secret,Outside\nYard,rtsp://192.0.2.11/sub,viewer,secret,Outside"}</pre>
  <//>
`;

export const FromSiteFile = () => html`
  <${FromFile} path="site" accept=".yaml,.yml,.json" label="Choose a site file">
    <p>One YAML file holds the whole site: cameras, rules, groups and areas. Start from the present one.</p>
    <div class="row"><${Button} icon="download" href=${url("site")} download="">Download the present site<//></div>
  <//>
`;

export function CopyDialog({ camera, onClose }) {
  const { values, field, change } = useFields({ to: [], what: ["analysis", "evidence"] });
  const send = (dryRun, options) => post(`cameras/${camera.id}/copy`, { ...values, dry_run: dryRun }, options);
  const asked = values.to.length > 0 && values.what.length > 0;
  const dryRun = useLoad(asked && ((options) => send(true, options)), values, { keep: true });
  const others = (ids) => ids.filter((id) => id !== camera.id);
  return html`
    <${FormDialog}
      title=${`Copy from “${camera.name}”`}
      submit="Copy"
      ready=${isWorthApplying(dryRun)}
      onSubmit=${() => applied(send(false))}
      onClose=${onClose}
    >
      <${Chips} label="What" choices=${COPIED} hint="Shapes fit only cameras with a like view." ...${field("what")} />
      <${Chips} label="To" choices=${choicesOf(cameras.get().filter(({ id }) => id !== camera.id))} ...${field("to")} />
      <div class="row">
        ${groups.get().map(
          (group) => html`
            <${Button} kind="small" onClick=${() => change({ to: others(group.cameras) })}>All of “${group.name}”<//>
          `,
        )}
      </div>
      ${
        asked &&
        html`
          <${Loaded} from=${dryRun}>
            ${(plan) => html`
              <${Plan} plan=${plan} />
            `}
          <//>
        `
      }
    <//>
  `;
}
