// Points on the ground with known places, from which rules get metres and speeds.

import { get, post, remove } from "../../core/api.js";
import { moment } from "../../core/format.js";
import { useLoad } from "../../core/requests.js";
import { html, replaced, useState, without } from "../../core/ui.js";
import { Button, Segments } from "../../parts/buttons.js";
import { Remover } from "../../parts/dialogs.js";
import { Editor } from "../../parts/editor.js";
import { Form, NumberInput } from "../../parts/forms.js";
import { Card } from "../../parts/layout.js";
import { LivePicture } from "../../parts/live-picture.js";
import { Loaded, Notice, toast } from "../../parts/notices.js";

const FEWEST_POINTS = 4;
const AXES = { ground: ["x (m)", "y (m)"], map: ["Latitude", "Longitude"] };
const CORNERS = [
  [0.3, 0.5],
  [0.7, 0.5],
  [0.8, 0.85],
  [0.2, 0.85],
];

const unplaced = (image) => ({ image, place: [null, null] });

function Marking({ camera, saved, reload }) {
  const latest = saved.at(-1);
  const [system, setSystem] = useState(latest?.points?.[0].map ? "map" : "ground");
  const [marks, setMarks] = useState(
    latest?.points?.map((point) => ({ image: point.image, place: point.map ?? point.ground })) ?? [],
  );
  const path = `cameras/${camera.id}/calibrations`;
  const size = camera.health.size_px ?? latest?.size;

  function follow(images) {
    if (images.length < marks.length) setMarks(marks.filter((mark) => images.includes(mark.image)));
    else setMarks(images.map((image, index) => ({ ...(marks[index] ?? unplaced(image)), image })));
  }
  async function save() {
    await post(path, { size, points: marks.map(({ image, place }) => ({ image, [system]: place })) });
    await reload();
    toast("Calibration saved");
  }
  const row = (mark, index) => html`
    <div class="row unbroken">
      <b class="ordinal">${index + 1}</b>
      ${AXES[system].map(
        (axis, at) => html`
          <${NumberInput}
            bare
            label=${`${axis} of point ${index + 1}`}
            placeholder=${axis}
            required
            value=${mark.place[at]}
            onChange=${(value) => setMarks(replaced(marks, index, { ...mark, place: replaced(mark.place, at, value) }))}
          />
        `,
      )}
      <${Button}
        kind="quiet"
        icon="remove"
        label=${`Remove point ${index + 1}`}
        onClick=${() => setMarks(without(marks, index))}
      />
    </div>
  `;
  const earlier = (calibration) => html`
    <div class="row unbroken item">
      <span class="grow">
        <b>${calibration.points ? `${calibration.points.length} points` : "From the mounting"}</b>
        <small>Since: ${moment(calibration.since)}</small>
      </span>
      <${Remover}
        name="this calibration"
        onRemove=${() => remove(`${path}/${calibration.id}`).then(reload)}
        consequence="Remove one that was wrong. If the camera has moved, keep it, so that the past stays right."
      />
    </div>
  `;
  return html`
    <div class="split">
      <div class="stack tight">
        <div class="row editor-help">
          <p class="grow">
            Click four or more points on flat ground whose places you know, spread around where people walk.
          </p>
          <${Button} kind="small" onClick=${() => setMarks(marks.length ? [] : CORNERS.map(unplaced))}>
            ${marks.length ? "Start again" : "Place four for me"}
          <//>
        </div>
        <${LivePicture} camera=${camera} forDrawing>
          ${(pixels) => html`
            <${Editor} kind="marks" points=${marks.map((mark) => mark.image)} size=${pixels} onChange=${follow} />
          `}
        <//>
      </div>
      <aside class="stack">
        <${Card} title="Calibration" text="Lets rules use speeds and true heights. Measure from any one corner.">
          <${Form} submit="Save calibration" ready=${size && marks.length >= FEWEST_POINTS} onSubmit=${save}>
            <${Segments}
              label="Places are given in"
              choices=${[
                ["ground", "Metres"],
                ["map", "Map coordinates"],
              ]}
              value=${system}
              onChange=${setSystem}
            />
            ${marks.map(row)}
            ${
              !size &&
              html`
                <${Notice} tone="warn">The camera must be online, so that its picture’s size is known.<//>
              `
            }
          <//>
        <//>
        ${
          saved.length > 0 &&
          html`
            <${Card} title="Saved" kind="flush"><div>${saved.map(earlier)}</div><//>
          `
        }
      </aside>
    </div>
  `;
}

export function Calibration({ camera }) {
  const saved = useLoad((options) => get(`cameras/${camera.id}/calibrations`, {}, options), camera.id);
  return html`
    <${Loaded} from=${saved}>
      ${({ items }) => html`
        <${Marking} camera=${camera} saved=${items} reload=${saved.reload} />
      `}
    <//>
  `;
}
