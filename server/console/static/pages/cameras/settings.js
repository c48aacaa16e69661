// One camera's settings and learning.

import { patch, post, remove } from "../../core/api.js";
import { go, link } from "../../core/router.js";
import { cameras, refreshCameras, refreshSite } from "../../core/site.js";
import { html } from "../../core/ui.js";
import { Button } from "../../parts/buttons.js";
import { Opener, Remover } from "../../parts/dialogs.js";
import { Check, Chips, Form, Input, NumberInput, useFields } from "../../parts/forms.js";
import { HealthBadges, HealthFacts } from "../../parts/health.js";
import { Card, Heading } from "../../parts/layout.js";
import { toast } from "../../parts/notices.js";
import { Picture, stillOf } from "../../parts/picture.js";
import { SHIPPED_CLASSES, classChoices } from "../../parts/rule-types.js";
import { CopyDialog } from "./many.js";

async function change(camera, fields, path = "") {
  await patch(`cameras/${camera.id}${path}`, fields);
  await refreshCameras();
}

function SettingsForm({ camera }) {
  const { name, url, main_url, playback_url } = camera;
  const source = useFields({ name, url, main_url, playback_url });
  const analysis = useFields(camera.analysis);
  const evidence = useFields(camera.evidence);
  async function save() {
    const given = Object.entries(source.values).map(([field, text]) => [field, text || null]);
    await change(camera, { ...Object.fromEntries(given), analysis: analysis.values, evidence: evidence.values });
    toast("Settings saved");
  }
  const classes = [...new Set([...SHIPPED_CLASSES, ...(camera.analysis.classes ?? [])])];
  return html`
    <${Form} submit="Save" onSubmit=${save}>
      <h2>Source</h2>
      <${Input} label="Name" required maxlength="200" ...${source.field("name")} />
      <${Input}
        label="Stream URL"
        required
        ...${source.field("url")}
        hint="The password is hidden. If you change the URL, type the password into it again."
      />
      <${Input} label="Main stream URL" hint="Optional: a sharper stream, for clips." ...${source.field("main_url")} />
      <${Input}
        label="Link to your recorder"
        placeholder="https://vms.example/play?camera=12&at={start:ms}"
        hint="Optional: alarms and search results then link to that moment."
        ...${source.field("playback_url")}
      />
      <h2>Analysis</h2>
      <${Chips}
        label="Track"
        every="Everything"
        choices=${classChoices({ analysis: { classes } })}
        ...${analysis.field("classes")}
      />
      <div class="pair">
        <${NumberInput}
          label="Pictures a second, at most"
          placeholder="Automatic"
          min="1"
          max="240"
          ...${analysis.field("rate_fps")}
        />
        <${NumberInput}
          label="Longer side, at most (pixels)"
          placeholder="Automatic"
          min="160"
          max="8192"
          step="1"
          ...${analysis.field("max_side_px")}
        />
      </div>
      <${Check} label="The camera looks straight down" ...${analysis.field("overhead")} />
      <h2>Kept with each alarm</h2>
      <div class="pair">
        <${Check} label="A snapshot" ...${evidence.field("snapshots")} />
        <${Check} label="A clip" ...${evidence.field("clips")} />
        <${NumberInput}
          label="Seconds before the alarm"
          required
          min="0"
          max="30"
          ...${evidence.field("before_seconds")}
        />
        <${NumberInput} label="Seconds after it" required min="0" max="60" ...${evidence.field("after_seconds")} />
      </div>
    <//>
  `;
}

function Learning({ camera }) {
  const { frozen, profile } = camera.learning;
  async function rollBack() {
    await post(`cameras/${camera.id}/learning/rollback`);
    await refreshCameras();
    toast("The camera is back to what it knew before");
  }
  return html`
    <${Card} title="Learning" text="The camera learns its own view, and keeps a new model only if that tests better.">
      <div class="row">
        <${Button} onClick=${() => change(camera, { frozen: !frozen }, "/learning")}>
          ${frozen ? "Go on learning" : "Freeze"}
        <//>
        <${Button} disabled=${profile === null} onClick=${rollBack}>Undo the last lesson<//>
      </div>
    <//>
  `;
}

export function CameraSettings({ camera }) {
  async function removeCamera() {
    await remove(`cameras/${camera.id}`);
    go("cameras");
    await refreshSite();
  }
  return html`
    <div class="page">
      <${Heading}
        title=${camera.name}
        back=${link("cameras")}
        beside=${html`
          <${HealthBadges} camera=${camera} />
        `}
      >
        <${Button} icon="draw" href=${link(`draw/${camera.id}`)}>Draw<//>
        ${
          cameras.get().length > 1 &&
          html`
            <${Opener}
              dialog=${(close) => html`
                <${CopyDialog} camera=${camera} onClose=${close} />
              `}
            >
              Copy to others
            <//>
          `
        }
        <${Button} onClick=${() => change(camera, { enabled: !camera.enabled })}>
          ${camera.enabled ? "Pause" : "Resume"}
        <//>
        <${Remover}
          name=${camera.name}
          onRemove=${removeCamera}
          consequence="Its rules and all that it has learned go with it. Its alarms and tracks stay."
        >
          Remove
        <//>
      <//>
      <div class="halves">
        <${Card}><${SettingsForm} camera=${camera} /><//>
        <div class="stack">
          <${Card}>
            <${Picture} src=${stillOf(camera)} alt=${`Picture of ${camera.name}`} />
            <${HealthFacts} camera=${camera} />
          <//>
          <${Learning} camera=${camera} />
        </div>
      </div>
    </div>
  `;
}
