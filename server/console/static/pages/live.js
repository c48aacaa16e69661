// The wall of cameras, and one camera large.

import { get } from "../core/api.js";
import { useLiveStream } from "../core/live.js";
import { useLoad } from "../core/requests.js";
import { link, refine } from "../core/router.js";
import { alarms, cameraById, cameras, choicesOf, groups, may, rulesOf } from "../core/site.js";
import { clamp, classes, html, remembered, useSize } from "../core/ui.js";
import { Button } from "../parts/buttons.js";
import { Chips, Select } from "../parts/forms.js";
import { Badges, HealthBadges, HealthFacts, learningOf, stateOf, warningsOf } from "../parts/health.js";
import { Card, Heading, NoCameras, NoSuchCamera } from "../parts/layout.js";
import { LivePicture } from "../parts/live-picture.js";
import { Loaded, Notice } from "../parts/notices.js";
import { Polygons, RuleShape } from "../parts/overlays.js";
import { AlarmRow, grouped } from "./alarms/rows.js";
import { Arming } from "./cameras/groups.js";

const CAMERAS_A_PAGE = 16;
const NARROWEST_TILE_PX = 170;
const LATEST_ROWS = 8;
const LAYERS = [
  ["tracks", "Boxes and trails"],
  ["rules", "Rules"],
];
const layers = remembered("layers", ["tracks", "rules"]);

function View({ camera, boxed }) {
  const shown = layers.use();
  return html`
    <${LivePicture} camera=${camera} boxed=${boxed} tracks=${shown.includes("tracks")}>
      ${(size) =>
        shown.includes("rules") &&
        html`
          <${Polygons} polygons=${camera.ignore_areas} tone="ignored" size=${size} />
          ${rulesOf(camera).map(
            (rule) => html`
              <${RuleShape} rule=${rule} size=${size} />
            `,
          )}
        `}
    <//>
  `;
}

function Tile({ camera }) {
  const ringing = alarms.use().cameras.includes(camera.id);
  const [tone, state] = stateOf(camera);
  const warnings = [...(ringing ? [["bad", "Alarm"]] : []), ...warningsOf(camera)];
  return html`
    <a class=${classes("tile", ringing && "alarmed")} href=${link(`live/${camera.id}`)}>
      <${View} camera=${camera} boxed />
      <div class="row flags"><${Badges} pairs=${warnings} /></div>
      <div class="row unbroken caption">
        <span class=${classes("lamp", tone)} role="img" aria-label=${state} title=${state}></span>
        <b class="clipped grow">${camera.name}</b>
        <small class="clipped">${camera.health.state === "online" ? learningOf(camera) : state}</small>
      </div>
    </a>
  `;
}

function Wall({ shown }) {
  const [ref, { width }] = useSize();
  const square = Math.ceil(Math.sqrt(shown.length));
  const fitting = width < 600 && shown.length <= 4 ? 1 : Math.floor(width / NARROWEST_TILE_PX);
  const columns = clamp(fitting, 1, square);
  useLiveStream(
    shown.map((camera) => camera.id),
    width / columns,
  );
  return html`
    <div ref=${ref} class="wall" style=${{ "--columns": columns }}>
      ${shown.map(
        (camera) => html`
          <${Tile} key=${camera.id} camera=${camera} />
        `,
      )}
    </div>
  `;
}

function LatestAlarms({ camera }) {
  const query = { alarm: true, order: "newest", limit: 40, camera };
  const latest = useLoad((options) => get("events", query, options), query, { refresh: alarms.use().revision });
  const rows = ({ items }) =>
    items.length
      ? grouped(items)
          .slice(0, LATEST_ROWS)
          .map(
            (group) => html`
              <${AlarmRow}
                key=${group.at(-1).id}
                group=${group}
                dated
                href=${link(`alarms/${group[0].id}`, { camera })}
              />
            `,
          )
      : html`
          <p class="soft padded">None so far. They appear here as they happen.</p>
        `;
  return html`
    <${Card}
      title="Latest alarms"
      kind="flush"
      actions=${html`
        <a href=${link("alarms", { camera })}>See all</a>
      `}
    >
      <div><${Loaded} from=${latest}>${rows}<//></div>
    <//>
  `;
}

const Layers = () => html`
  <div class="unlabelled"><${Chips} label="Show" choices=${LAYERS} value=${layers.use()} onChange=${layers.set} /></div>
`;

const NoRules = ({ camera }) =>
  may("operator") &&
  !rulesOf(camera).length &&
  html`
    <${Notice}>
      ${`“${camera.name}” has no rules yet, so nobody it sees raises an alarm. `}
      <a href=${link(`draw/${camera.id}`)}>Draw a line</a>
    <//>
  `;

function OneCamera({ camera }) {
  const [ref, { width }] = useSize();
  useLiveStream([camera.id], width);
  return html`
    <${Heading}
      title=${camera.name}
      back=${link("live")}
      beside=${html`
        <${HealthBadges} camera=${camera} />
      `}
    >
      <${Layers} />
      ${
        may("operator") &&
        html`
          <${Button} icon="draw" href=${link(`draw/${camera.id}`)}>Draw<//>
        `
      }
      <${Button} icon="search" href=${link("search", { camera: camera.id })}>Search<//>
      ${
        may("admin") &&
        html`
          <${Button} icon="settings" href=${link(`cameras/${camera.id}`)}>Set up<//>
        `
      }
    <//>
    <div class="split">
      <div ref=${ref} class="stack">
        <${View} camera=${camera} />
        <${NoRules} camera=${camera} />
      </div>
      <aside class="stack">
        <${Card} title="Health"><${HealthFacts} camera=${camera} /><//>
        <${LatestAlarms} camera=${camera.id} />
      </aside>
    </div>
  `;
}

function AllCameras({ query }) {
  const group = groups.get().find((one) => String(one.id) === query.group);
  const chosen = cameras.get().filter((camera) => !group || group.cameras.includes(camera.id));
  const pages = Math.ceil(chosen.length / CAMERAS_A_PAGE);
  const page = clamp(Number.parseInt(query.page) || 1, 1, Math.max(pages, 1));
  const shown = chosen.slice((page - 1) * CAMERAS_A_PAGE, page * CAMERAS_A_PAGE);
  const online = chosen.filter((camera) => camera.health.state === "online").length;
  const turn = (icon, label, to) => html`
    <${Button} icon=${icon} label=${label} disabled=${to < 1 || to > pages} onClick=${() => refine({ page: to })} />
  `;
  return html`
    <${Heading}
      title="Live"
      beside=${html`
        <span class="soft">${online} of ${chosen.length} online</span>
      `}
    >
      ${
        pages > 1 &&
        html`
          ${turn("back", "Previous cameras", page - 1)}${page} / ${pages}${turn("forward", "Next cameras", page + 1)}
        `
      }
      <${Layers} />
      ${
        groups.get().length > 0 &&
        html`
          <${Select}
            bare
            label="Group"
            value=${group?.id}
            onChange=${(id) => refine({ group: id, page: null })}
            choices=${[[null, "All cameras"], ...choicesOf(groups.get())]}
          />
        `
      }
      ${
        group &&
        html`
          <${Arming} group=${group} />
        `
      }
      ${
        may("admin") &&
        html`
          <${Button} kind="wide-only" icon="add" href=${link("cameras/add")}>Add a camera<//>
        `
      }
    <//>
    <div class="split">
      <div class="stack">
        ${
          shown.length
            ? html`
                <${Wall} shown=${shown} />
              `
            : html`
                <${Notice}>This group has no cameras.<//>
              `
        }
        ${
          chosen.length === 1 &&
          html`
            <${NoRules} camera=${chosen[0]} />
          `
        }
      </div>
      <aside><${LatestAlarms} /></aside>
    </div>
  `;
}

export function Live({ path: [id], query }) {
  if (!cameras.get().length)
    return html`
      <${NoCameras} />
    `;
  if (!id)
    return html`
      <${AllCameras} query=${query} />
    `;
  const camera = cameraById(id);
  return camera
    ? html`
        <${OneCamera} key=${id} camera=${camera} />
      `
    : html`
        <${NoSuchCamera} />
      `;
}
