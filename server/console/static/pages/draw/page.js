// Drawing on a camera's picture: rules, ignore areas, privacy masks and calibration points.

import { post } from "../../core/api.js";
import { useLiveStream } from "../../core/live.js";
import { go, link } from "../../core/router.js";
import { cameraById, cameras, choicesOf, may, refreshCameras } from "../../core/site.js";
import { html, useSize } from "../../core/ui.js";
import { Button, Tabs } from "../../parts/buttons.js";
import { Select } from "../../parts/forms.js";
import { HealthBadges } from "../../parts/health.js";
import { Heading, NoCameras, NoSuchCamera } from "../../parts/layout.js";
import { Notice } from "../../parts/notices.js";
import { Calibration } from "./calibration.js";
import { Masks } from "./masks.js";
import { Rules } from "./rules.js";

const TOOLS = {
  rules: { title: "Rules", view: Rules },
  ignore_areas: { title: "Ignore areas", view: Masks },
  privacy_masks: { title: "Privacy masks", view: Masks },
  calibration: { title: "Calibration", view: Calibration },
};

const Moved = ({ camera }) => html`
  <${Notice} tone="warn">
    <p>This camera has moved. Check that its rules and masks still cover the right ground.</p>
    <${Button} kind="small" onClick=${() => post(`cameras/${camera.id}/confirm-view`).then(() => refreshCameras())}>
      They fit this view
    <//>
  <//>
`;

function OnCamera({ camera, tool, query }) {
  const [ref, { width }] = useSize();
  useLiveStream([camera.id], width * 0.7);
  const tabs = Object.entries(TOOLS).map(([name, { title }]) => [name, title]);
  return html`
    <div ref=${ref}>
      <${Heading}
        title="Draw"
        beside=${html`
          <${Select}
            bare
            label="Camera"
            choices=${choicesOf(cameras.get())}
            value=${camera.id}
            onChange=${(id) => go(`draw/${id}/${tool}`)}
          />
          <${HealthBadges} camera=${camera} />
        `}
      />
      ${
        may("admin") &&
        html`
          <${Tabs}
            label="What to draw"
            tabs=${tabs}
            current=${tool}
            to=${(name) => link(`draw/${camera.id}/${name}`)}
          />
        `
      }
      <div class="stack">
        ${
          camera.learning.moved &&
          html`
            <${Moved} camera=${camera} />
          `
        }
        <${TOOLS[tool].view} key=${camera.id + tool} camera=${camera} field=${tool} query=${query} />
      </div>
    </div>
  `;
}

export function Draw({ path: [id, tool], query }) {
  if (!cameras.get().length)
    return html`
      <${NoCameras} />
    `;
  const camera = id ? cameraById(id) : cameras.get()[0];
  if (!camera)
    return html`
      <${NoSuchCamera} />
    `;
  return html`
    <${OnCamera} camera=${camera} tool=${may("admin") && Object.hasOwn(TOOLS, tool) ? tool : "rules"} query=${query} />
  `;
}
