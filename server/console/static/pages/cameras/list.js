// Every camera with its health, and the groups.

import { counted, number, sentence } from "../../core/format.js";
import { link } from "../../core/router.js";
import { cameraById, cameras, may, rulesOf } from "../../core/site.js";
import { html } from "../../core/ui.js";
import { Button } from "../../parts/buttons.js";
import { HealthBadges, learningOf } from "../../parts/health.js";
import { Card, Heading, NoCameras, NoSuchCamera, Table } from "../../parts/layout.js";
import { AddCamera } from "./add.js";
import { Groups } from "./groups.js";
import { CameraSettings } from "./settings.js";

const COLUMNS = [
  [
    "Camera",
    (camera) => html`
      <a href=${link(`${may("admin") ? "cameras" : "live"}/${camera.id}`)}><b>${camera.name}</b></a>
      <small class="clipped">${camera.url}</small>
    `,
  ],
  [
    "Health",
    (camera) => html`
      <div class="row"><${HealthBadges} camera=${camera} /></div>
      ${
        camera.health.reason &&
        html`
          <small>${sentence(camera.health.reason)}</small>
        `
      }
    `,
  ],
  [
    "Picture",
    ({ health }) =>
      health.state === "online" && health.size_px
        ? `${health.size_px.join(" × ")}, ${number(health.analysed_fps)} a second`
        : "–",
  ],
  ["Learning", learningOf],
  [
    "Rules",
    (camera) => {
      const text = counted(rulesOf(camera).length, "rule");
      return may("operator")
        ? html`
            <a href=${link(`draw/${camera.id}`)}>${text}</a>
          `
        : text;
    },
  ],
];

export function Cameras({ path: [id, part] }) {
  if (id === "add" && may("admin"))
    return html`
      <${AddCamera} way=${part} />
    `;
  if (id) {
    const camera = may("admin") && cameraById(id);
    return camera
      ? html`
          <${CameraSettings} key=${id} camera=${camera} />
        `
      : html`
          <${NoSuchCamera} />
        `;
  }
  if (!cameras.get().length)
    return html`
      <${NoCameras} />
    `;
  return html`
    <div class="page">
      <${Heading} title="Cameras">
        ${
          may("admin") &&
          html`
            <${Button} kind="primary" icon="add" href=${link("cameras/add")}>Add a camera<//>
          `
        }
      <//>
      <div class="stack">
        <${Card} kind="flush"><${Table} columns=${COLUMNS} rows=${cameras.get()} /><//>
        <${Groups} />
      </div>
    </div>
  `;
}
